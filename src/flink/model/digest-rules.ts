// How a spec's digest reads settings. Digests are stored, and one that changed would restart the job that it stands for,
// so these rules are fixed and do not follow the table of Flink's options.
import { meaningByName, type Rules } from '../config/meaning.js';

const SYNONYMS = [
  'execution.state-recovery.path execution.savepoint.path',
  'execution.state-recovery.ignore-unclaimed-state execution.savepoint.ignore-unclaimed-state',
  'execution.state-recovery.claim-mode execution.savepoint-restore-mode',
  'execution.checkpointing.savepoint-dir state.savepoints.dir savepoints.state.backend.fs.dir',
  'execution.checkpointing.dir state.checkpoints.dir state.backend.fs.checkpointdir',
  'execution.checkpointing.num-retained state.checkpoints.num-retained',
  'execution.checkpointing.incremental state.backend.incremental',
  'execution.checkpointing.storage state.checkpoint-storage',
  'high-availability.type high-availability recovery.mode',
  'state.backend.type state.backend',
  'restart-strategy.type restart-strategy',
  'env.java.opts.all env.java.opts',
  'kubernetes.container.image.ref kubernetes.container.image',
  'kubernetes.jobmanager.cpu.amount kubernetes.jobmanager.cpu',
  'kubernetes.taskmanager.cpu.amount kubernetes.taskmanager.cpu',
  'kubernetes.pod-template-file.default kubernetes.pod-template-file',
  'high-availability.zookeeper.quorum recovery.zookeeper.quorum',
  'high-availability.zookeeper.path.root recovery.zookeeper.path.root',
  'high-availability.storageDir high-availability.zookeeper.storageDir recovery.zookeeper.storageDir',
].map((names) => names.split(' '));

const MAP =
  /^(pipeline\.(jobvertex-parallelism-overrides|global-job-parameters)|kubernetes\.(secrets|(job|task)manager\.(labels|annotations|node-selector)|(rest|internal)-service\.(labels|annotations)))(?=\.|$)/;

export const DIGEST_RULES: Rules = {
  namesOf: (key) => SYNONYMS.find((names) => names.includes(key)) ?? [key],
  mapNameOf: (key) => MAP.exec(key)?.[0],
  meaningOf: meaningByName,
};
