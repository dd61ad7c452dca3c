import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { prerequisite } from './cluster.js';
import { Kafka, linesOf } from './kafka.js';
import type { WitnessOptions } from './manifest.js';
import { scenario, type Scenario, type ScenarioOptions } from './scenario.js';
import { Witness } from './witness.js';

const ROCKSDB = { 'state.backend.type': 'rocksdb', 'execution.checkpointing.incremental': 'true' };

const WORKLOADS = {
  kafka: { entryClass: 'Orders', args: [], parallelism: 2, configuration: ROCKSDB, usesKafka: true },
  sql: { entryClass: 'OrdersSql', args: [], parallelism: 1, configuration: ROCKSDB, usesKafka: true },
  'slow-main': { entryClass: 'Witness', args: ['--main-seconds', '10'], parallelism: 1 },
};

export type Workload = keyof typeof WORKLOADS;

/** One of the lab's real jobs, with a broker of its own if it needs one. It keeps the witness's journal. */
export class RealJob extends Witness {
  override readonly patienceSeconds = 400;
  readonly kafka: Kafka | undefined;

  constructor(namespace: string, workload: Workload, options: WitnessOptions = {}) {
    const { entryClass, args, parallelism, configuration, usesKafka } = WORKLOADS[workload];
    super(namespace, {
      name: 'orders',
      ...options,
      args: [...args, ...(options.args ?? [])],
      configuration: { 'taskmanager.numberOfTaskSlots': `${parallelism}`, ...configuration, ...options.configuration },
    });
    const { spec } = this.manifest;
    Object.assign(spec.job, { jarURI: 'local:///data/jobs.jar', entryClass, parallelism });
    copyFileSync(
      join(prerequisite('E2E_JOBS'), `jobs-${options.version ?? '1.20'}.jar`),
      join(this.folder, 'jobs.jar'),
    );
    if (usesKafka) this.kafka = new Kafka(namespace, this.folder);
  }

  /** How many times `main` has begun. */
  get mainRuns() {
    return linesOf(join(this.folder, 'journal.mains')).length;
  }

  override async create() {
    await this.kafka?.start();
    return super.create();
  }
}

export interface RealScenario extends Scenario {
  job: RealJob;
}

/** As `scenario`, with a real job. */
export const realScenario = (workload: Workload, options: ScenarioOptions = {}) =>
  scenario({ ...options, job: (namespace, given) => new RealJob(namespace, workload, given) }) as RealScenario;
