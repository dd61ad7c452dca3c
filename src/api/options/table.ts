// The one source of every option's type, default, scope and documentation. Names lack the prefix `kubernetes.operator.`.
import { parseMemory } from '../text/quantity.js';
import * as is from './types.js';

/** The narrowest place where an option may be set. */
export type Scope = 'resource' | 'namespace' | 'operator';

export interface Option<Value = unknown, Default extends string | undefined = string | undefined> {
  scope: Scope;
  type: is.OptionType<Value>;
  /** As a user would write it. */
  default: Default;
  doc: string;
}

const scoped =
  (scope: Scope) =>
  <Value, Default extends string | undefined>(
    type: is.OptionType<Value>,
    initial: Default,
    doc: string,
  ): Option<Value, Default> => ({
    scope,
    type,
    default: initial,
    doc,
  });
const [resource, namespace, operator] = [scoped('resource'), scoped('namespace'), scoped('operator')];

const propagation = {
  ...is.oneOf('Foreground', 'Background'),
  refusals: { orphan: 'Orphan would leave the old job running beside the new one' },
};

const size = { expects: 'a size, such as 512 mb', parse: parseMemory };

/** A name that no namespace can have would be watched in silence for ever. */
const namespaceNames: is.OptionType<string[]> = {
  expects: 'a list of namespaces, separated by semicolons or commas',
  parse(text) {
    const names = is.namespaces.parse(text);
    return names?.every((name) => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) ? names : undefined;
  },
};

// prettier-ignore
export const OPTIONS = {
  'job.upgrade.strategy': resource(is.oneOf('cold', 'warm'), 'cold', '`warm` starts the new cluster before it stops the job, and so needs room for both.'),
  'job.upgrade.trial.enabled': resource(is.flag, undefined, "Run the new `main()` up to `execute()`, and compare its graph with the job's state, before stopping the running job. Unless set, on where the strategy is `warm`."),
  'job.upgrade.checks.enabled': resource(is.flag, 'true', 'Find out whether a new spec can start before stopping the running job.'),
  'job.upgrade.checks.timeout': resource(is.period, '2 min', 'How long a check that gives no answer may hold up an upgrade.'),
  'job.upgrade.ignore-pending-savepoint': resource(is.flag, 'false', 'Upgrade without waiting for a savepoint in progress.'),
  'job.upgrade.inplace-scaling.enabled': resource(is.flag, 'true', 'Apply vertex parallelism overrides without a restart, under the adaptive scheduler.'),
  'job.upgrade.last-state-fallback.enabled': resource(is.flag, 'true', 'In `savepoint` mode, use the latest checkpoint when the job is not running.'),
  'job.upgrade.last-state.max.allowed.checkpoint.age': resource(is.duration, undefined, 'In `last-state` mode, take a savepoint when the latest checkpoint is older than this.'),
  'job.upgrade.last-state.job-cancel.enabled': resource(is.flag, 'false', 'In `last-state` mode, cancel the job and restore its checkpoint by path, even with HA.'),
  'job.args.interpreted': resource(is.flag, undefined, "In standalone mode, let the kubelet fill in `$(NAME)` in `job.args`, and Flink take a leading `-D` as a setting. Unset: only for a job that ran so under the Apache operator."),
  'job.require-state': resource(is.flag, 'false', 'Never start the job empty, not even the first time.'),
  'job.restore-record.enabled': resource(is.flag, 'true', 'Resume from the state that an earlier resource of this name left. `false` declines it.'),
  'job.failover.enabled': resource(is.flag, 'true', 'Look for earlier state when Karmada placed the job.'),
  'job.failover.quiet-window': resource(is.duration, undefined, 'How long that earlier state must go unwritten before the job starts from it. Unset: two checkpoint intervals and a minute.'),
  'job.restart.failed': resource(is.flag, 'false', 'Restart a job that has failed for good.'),
  'job.restart.backoff.initial': resource(is.period, '5 s', 'Wait before the second automatic restart in a row; the first is immediate. It doubles each time.'),
  'job.restart.backoff.max': resource(is.period, '5 min', 'Longest wait between automatic restarts.'),
  'job.savepoint-on-deletion': resource(is.flag, 'false', 'Take a savepoint when the resource is deleted.'),
  'job.drain-on-savepoint-deletion': resource(is.flag, 'false', 'Drain the job for that savepoint. Upgrades never drain.'),
  'deployment.rollback.enabled': resource(is.flag, undefined, 'Return to the last stable spec when a new one fails. Unset, it is on; `true` also counts a spec that is not ready in time.'),
  'deployment.readiness.timeout': resource(is.duration, '5 min', 'Time that a new spec has to run before it is stalled or rolled back.'),
  'deployment.readiness.require-checkpoint': resource(is.flag, 'false', 'Count a new spec as `Ready` only once its job has completed a checkpoint.'),
  'jm-deployment-recovery.enabled': resource(is.flag, 'true', 'Recreate a JobManager Deployment that has gone missing.'),
  'jm-deployment.shutdown-ttl': resource(is.duration, '1 d', 'How long the JobManager stays after its job has ended.'),
  'jm-deployment.startup.probe.enabled': resource(is.flag, 'true', 'Give the JobManager a startup probe unless its template has one.'),
  'pod-template.merge-arrays-by-name': resource(is.flag, undefined, "How pod template lists merge. Unset: by Kubernetes' own keys. `true`: by name. `false`: by position."),
  'cluster.health-check.enabled': resource(is.flag, 'false', 'Restart the cluster of a job that keeps restarting or stops checkpointing.'),
  'cluster.health-check.restarts.window': resource(is.period, '2 min', 'Window in which restarts are counted.'),
  'cluster.health-check.restarts.threshold': resource(is.integer(0), '64', 'Most restarts that a healthy job has in that window.'),
  'cluster.health-check.checkpoint-progress.enabled': resource(is.flag, 'true', 'Include checkpoint progress in the health check.'),
  'cluster.health-check.checkpoint-progress.window': resource(is.duration, undefined, "Longest time without a checkpoint. Never less than the job's checkpoint settings allow."),
  'periodic.savepoint.interval': resource(is.schedule, '', 'When to take savepoints. Empty or 0 means never.'),
  'periodic.checkpoint.interval': resource(is.schedule, '', 'When to trigger extra checkpoints. Empty or 0 means never.'),
  'savepoint.trigger.grace-period': resource(is.duration, '1 min', 'How long a failing savepoint trigger is retried.'),
  'checkpoint.trigger.grace-period': resource(is.duration, '1 min', 'How long a failing checkpoint trigger is retried.'),
  'savepoint.format.type': resource(is.oneOf('CANONICAL', 'NATIVE'), 'CANONICAL', 'Format of the savepoints that the operator takes.'),
  'checkpoint.type': resource(is.oneOf('FULL', 'INCREMENTAL'), 'FULL', "Type of the checkpoints that the operator triggers. `INCREMENTAL` asks for the job's configured type, since Flink refuses a request for an incremental one."),
  'snapshot.resource.enabled': resource(is.flag, 'true', 'Track snapshots as FlinkStateSnapshot resources instead of in status.'),
  'savepoint.cleanup.enabled': resource(is.flag, 'true', "Apply the history's limits to FlinkStateSnapshots and to files."),
  'savepoint.dispose-on-delete': resource(is.flag, undefined, 'Turns on `disposeOnDelete` in the FlinkStateSnapshots that the operator creates. `false` also keeps the files of a history in status.'),
  'savepoint.history.max.count': resource(is.integer(0), undefined, 'Most savepoints in the history. With no limit set, it lists 10 for a day, and no files are deleted.'),
  'savepoint.history.max.age': resource(is.duration, undefined, 'Greatest age of a savepoint in the history.'),
  'session.deletion.block-on-session-jobs': resource(is.flag, 'true', 'Keep a deleted session cluster until its FlinkSessionJobs are gone.'),
  'session.deletion.block-on-unmanaged-jobs': resource(is.flag, 'true', 'Also keep it while it runs jobs submitted by other means.'),
  'user.artifacts.http.header': resource(is.map, '', "Headers sent when fetching a FlinkSessionJob's jar."),

  'reconcile.interval': namespace(is.period, '60 s', 'Time between checks of a resource at rest.'),
  'observer.progress-check.interval': namespace(is.period, '10 s', 'Longest time between checks of a resource in motion.'),
  'flink.client.timeout': namespace(is.period, '10 s', "Deadline of a call to Flink's REST API."),
  'flink.client.cancel.timeout': namespace(is.period, '1 min', 'Time that a job has to cancel.'),
  'job.submission.timeout': namespace(is.period, '10 min', 'Deadline for submitting a job to a session cluster.'),
  'resource.cleanup.timeout': namespace(is.duration, '5 min', 'Time that a cluster has to disappear. After it the pass fails and is retried.'),
  'resource.deletion.propagation': namespace(propagation, 'Foreground', 'How Deployments are deleted. `Orphan` is refused, since it leaves the job running.'),
  'savepoint.history.max.count.threshold': namespace(is.integer(0), undefined, "Cap on a resource's `savepoint.history.max.count`, and its value where none is set."),
  'savepoint.history.max.age.threshold': namespace(is.duration, undefined, "Cap on a resource's `savepoint.history.max.age`, and its value where none is set."),
  'exception.field.max.length': namespace(is.integer(0), '2048', 'Most characters of a message in status or in an Event.'),
  'exception.label.mapper': namespace(is.map, '', 'Regular expressions, each with the label for errors that match it.'),
  'events.exceptions.stacktrace-lines': namespace(is.integer(0), '5', 'Lines of stack trace in a `JobException` Event.'),
  'events.exceptions.limit-per-reconciliation': namespace(is.integer(0), '10', 'Most `JobException` Events from one check.'),
  'storage.allowed-locations': namespace(is.list, '', 'Folders and buckets in which the operator may search for state, or fetch a jar from S3.'),
  'storage.s3.allowed-endpoints': namespace(is.list, '', 'S3 endpoints that a resource may direct the operator to.'),
  'storage.mounts': namespace(is.map, '', 'Folders as pods see them, each with the path at which the operator mounts it, if that differs.'),
  'storage.timeout': namespace(is.period, '1 min', 'Deadline of a search for state.'),
  'user.artifacts.trusted-hosts': namespace(is.list, '', 'Hosts that may serve jars although their address is restricted.'),
  'user.artifacts.http.header-origins': namespace(is.list, '', "Origins that get the operator's own `user.artifacts.http.header`. `*` means whichever a `jarURI` names."),
  'user.artifacts.max-size': namespace(size, '1 gb', 'Largest jar that is fetched.'),
  'user.artifacts.fetch.timeout': namespace(is.period, '5 min', 'Deadline for fetching a jar.'),
  'zookeeper.allowed-locations': namespace(is.list, '', "ZooKeeper servers outside a resource's namespace that it may name, each as `host:port/root`."),
  'user.files.allowed-paths': namespace(is.list, '', "Files and folders on the operator's disk that a spec may name: pod templates, keytabs, krb5.conf, jars."),

  'watched.namespaces': operator(namespaceNames, '', 'Namespaces to manage. Empty means all.'),
  'label.selector': operator(is.text, undefined, 'Manage only the resources that match.'),
  'reconcile.parallelism': operator(is.limit, '50', 'Most passes of one kind that are busy at once, counted apart for edits and for routine checks. A pass that waits does not count.'),
  'retry.initial.interval': operator(is.period, '5 s', 'Wait after a failed pass.'),
  'retry.interval.multiplier': operator(is.factor, '1.5', 'Growth of that wait with each further failure.'),
  'retry.max.interval': operator(is.period, '1 min', 'Longest wait between retries.'),
  'flink.client.route': operator(is.oneOf('auto', 'direct', 'proxy'), 'auto', "Reach Flink at its Service or through the API server's proxy. `auto` is direct when the operator uses its pod's service account."),
  'ingress.manage': operator(is.flag, 'true', 'Create the Ingress that `spec.ingress` describes.'),
  'dynamic.config.enabled': operator(is.flag, 'true', 'Reload the configuration file when it changes.'),
  'dynamic.config.check.interval': operator(is.period, '1 s', 'Time between checks of that file.'),
  'dynamic.namespaces.enabled': operator(is.flag, 'true', 'Let a reload change `watched.namespaces`.'),
  'leader-election.enabled': operator(is.flag, 'false', 'Elect one active replica through a Lease.'),
  'leader-election.lease-name': operator(is.text, undefined, 'Name of that Lease. Required with leader election.'),
  'leader-election.lease-duration': operator(is.period, '15 s', 'How long others wait for a silent leader.'),
  'leader-election.renew-deadline': operator(is.period, '10 s', 'How long a leader that cannot renew goes on acting.'),
  'leader-election.retry-period': operator(is.period, '2 s', 'Time between renewals of the Lease. A standby reads it four times as often.'),
  'health.probe.enabled': operator(is.flag, 'true', 'Serve `/healthz`, `/readyz` and `/metrics`.'),
  'health.probe.port': operator(is.integer(0, 65535), '8085', 'Their port. 0 picks a free one.'),
  'termination.timeout': operator(is.duration, '1 s', 'Time that passes have to finish on SIGTERM. The next leader resumes those that are cut short.'),
  'user.artifacts.base.dir': operator(is.text, undefined, "Where fetched jars are kept until they are uploaded. Unset: the system's temporary folder."),
  'user.artifacts.allowed-schemes': operator(is.list, 'https', "Schemes allowed in a FlinkSessionJob's `jarURI`."),
  'user.artifacts.disallow-restricted-hosts': operator(is.flag, 'true', 'Refuse jars from loopback, link-local and private addresses.'),
};

export type OptionName = keyof typeof OPTIONS;

export const OLD_NAMES: Record<string, OptionName> = {
  'reconciler.reschedule.interval': 'reconcile.interval',
  'reconciler.max.parallelism': 'reconcile.parallelism',
  'observer.savepoint.trigger.grace-period': 'savepoint.trigger.grace-period',
  'observer.flink.client.timeout': 'flink.client.timeout',
  'reconciler.flink.cancel.job.timeout': 'flink.client.cancel.timeout',
  'reconciler.flink.cluster.shutdown.timeout': 'resource.cleanup.timeout',
  'reconciler.jm-deployment-recovery.enabled': 'jm-deployment-recovery.enabled',
  'session.block-on-unmanaged-jobs': 'session.deletion.block-on-unmanaged-jobs',
};

/** The Apache operator's options that have no effect here. A final `*` stands for any ending. */
export const UNSUPPORTED: [names: string[], reason: string][] = [
  [['retry.max.attempts'], 'retries never stop'],
  [['observer.rest-ready.delay'], 'a JobManager counts as ready as soon as it answers'],
  [['rate-limiter.limit', 'rate-limiter.refresh-period'], 'bursts of changes to a resource collapse into one pass'],
  [['config.cache.size', 'config.cache.timeout'], 'there is no such cache to tune'],
  [['startup.stop-on-informer-error'], 'a watch that fails is always retried'],
  [['health.canary.resource.timeout'], 'there are no canary resources'],
  [['job.autoscaler.*', 'cluster.resource-view.refresh-interval'], 'this operator has no autoscaler'],
  [
    ['exception.stacktrace.*', 'exception.throwable.list.max.count'],
    '`status.error` names the root cause, and stack traces go to `JobException` Events',
  ],
  [['plugins.*'], 'Java plug-ins cannot be loaded'],
  [
    [
      'metrics.*',
      'jvm.metrics.enabled',
      'josdk.metrics.enabled',
      'resource.metrics.enabled',
      'resource.lifecycle.metrics.enabled',
      'resource.lifecycle.namespace.histograms.enabled',
      'kubernetes.client.metrics.*',
    ],
    "metrics are served in Prometheus' format, not through Flink's reporters",
  ],
];
