// Written by tools/flink-options/generate.ts, from Flink's own classes. Do not edit.
// A line is one setting, and lists its forms, newest first: the versions, the type, and the names in the order in which
// those versions try them. It is text so that nothing is built until a setting is looked up.
export const TABLE: string = `2.3-2.4 text $internal.application.id
1.15-2.4 text $internal.application.main
1.15-2.4 text[] $internal.application.program-args
1.15-2.4 text $internal.deployment.config-dir
1.17-2.4 duration $internal.dispatcher.client-aliveness-check.interval
2.0-2.4 number $internal.execution.batch.adaptive.skewed-optimization.skewed-factor
2.0-2.4 size $internal.execution.batch.adaptive.skewed-optimization.skewed-threshold
1.15-2.4 text $internal.pipeline.job-id
1.15-1.20 text akka.watch.heartbeat.interval
1.15-1.20 text akka.watch.heartbeat.pause
1.15-1.20 int akka.watch.threshold
2.3-2.4 flag application-result-store.delete-on-commit
2.3-2.4 text application-result-store.storage-path
1.15-2.4 int blob.client.connect.timeout
1.15-2.4 int blob.client.socket.timeout
1.15-2.4 int blob.fetch.backlog
1.15-2.4 int blob.fetch.num-concurrent
1.15-2.4 int blob.fetch.retries
1.15-2.4 int blob.offload.minsize
1.15-2.4 text blob.server.port
1.15-2.4 long blob.service.cleanup.interval library-cache-manager.cleanup.interval
1.15-2.4 flag blob.service.ssl.enabled
1.15-2.4 text blob.storage.directory
1.15-2.4 flag classloader.check-leaked-classloader
1.15-2.4 flag classloader.fail-on-metaspace-oom-error
1.15-2.4 text[] classloader.parent-first-patterns.additional
1.15-2.4 text[] classloader.parent-first-patterns.default classloader.parent-first-patterns
1.15-2.4 text classloader.resolve-order
1.15-2.4 int cleanup-strategy.exponential-delay.attempts
1.15-2.4 duration cleanup-strategy.exponential-delay.initial-backoff
1.15-2.4 duration cleanup-strategy.exponential-delay.max-backoff
1.15-2.4 int cleanup-strategy.fixed-delay.attempts
1.15-2.4 duration cleanup-strategy.fixed-delay.delay
1.17-2.4 text cleanup-strategy.type cleanup-strategy
1.20-2.4 duration client.heartbeat.interval | 1.17-1.19 long client.heartbeat.interval
1.20-2.4 duration client.heartbeat.timeout | 1.17-1.19 long client.heartbeat.timeout
1.15-2.4 duration client.retry-period
1.15-2.4 duration client.timeout akka.client.timeout
1.15-1.20 flag cluster.evenly-spread-out-slots
1.15-1.18 flag cluster.fine-grained-resource-management.enabled
2.3-2.4 text cluster.id
1.15-2.4 (DISABLED,LOG,THROW) cluster.intercept-user-system-exit
1.15-2.4 int cluster.io-pool.size
1.15-2.4 flag cluster.processes.halt-on-fatal-error
1.20-2.4 duration cluster.registration.error-delay | 1.15-1.19 long cluster.registration.error-delay
1.20-2.4 duration cluster.registration.initial-timeout | 1.15-1.19 long cluster.registration.initial-timeout
1.20-2.4 duration cluster.registration.max-timeout | 1.15-1.19 long cluster.registration.max-timeout
1.20-2.4 duration cluster.registration.refused-registration-delay | 1.15-1.19 long cluster.registration.refused-registration-delay
1.20-2.4 duration cluster.services.shutdown-timeout | 1.15-1.19 long cluster.services.shutdown-timeout
2.4-2.4 (LITE,FULL) cluster.thread-dump.default-mode
1.15-2.4 int cluster.thread-dump.stacktrace-max-depth
1.15-2.4 (LOG,FAIL) cluster.uncaught-exception-handling
1.15-2.4 size collect-sink.batch-size.max
1.15-2.4 duration collect-sink.socket-timeout
1.15-2.4 int compiler.delimited-informat.max-line-samples
1.15-2.4 int compiler.delimited-informat.max-sample-len
1.15-2.4 int compiler.delimited-informat.min-line-samples
2.3-2.4 long completed-application-store.cache-size jobstore.cache-size | 1.15-2.2 long jobstore.cache-size
2.3-2.4 duration completed-application-store.expiration-time
2.3-2.4 int completed-application-store.max-capacity jobstore.max-capacity | 1.15-2.2 int jobstore.max-capacity
2.3-2.4 (File,Memory) completed-application-store.type jobstore.type | 1.15-2.2 (File,Memory) jobstore.type
1.15-2.4 text env.hadoop.conf.dir
1.15-2.4 text env.hbase.conf.dir
1.19-2.4 text env.java.default-opts.all
1.19-2.4 text env.java.default-opts.jobmanager
1.19-2.4 text env.java.default-opts.taskmanager
2.0-2.4 text env.java.home
1.17-2.4 text env.java.opts.all env.java.opts | 1.15-1.16 text env.java.opts
1.15-2.4 text env.java.opts.client
1.15-2.4 text env.java.opts.historyserver
1.15-2.4 text env.java.opts.jobmanager
1.19-2.4 text env.java.opts.sql-gateway
1.15-2.4 text env.java.opts.taskmanager
1.15-2.4 text env.log.dir
1.19-2.4 text env.log.level
1.15-2.4 int env.log.max
1.15-2.4 text env.pid.dir
1.15-2.4 text env.ssh.opts
1.18-2.4 flag env.stdout-err.redirect-to-file
1.15-2.4 text env.yarn.conf.dir
2.1-2.4 text events.reporters
2.0-2.4 int execution.async-state.active-buffer-size
2.0-2.4 long execution.async-state.active-buffer-timeout
1.20-1.20 int execution.async-state.buffer-size
1.20-1.20 long execution.async-state.buffer-timeout
1.20-1.20 int execution.async-state.in-flight-records-limit
2.0-2.4 int execution.async-state.total-buffer-size
1.15-2.4 flag execution.attached
1.16-2.4 (ALL_EXCHANGES_PIPELINED,ALL_EXCHANGES_BLOCKING,ALL_EXCHANGES_HYBRID_FULL,ALL_EXCHANGES_HYBRID_SELECTIVE) execution.batch-shuffle-mode | 1.15-1.15 (ALL_EXCHANGES_PIPELINED,ALL_EXCHANGES_BLOCKING) execution.batch-shuffle-mode
1.15-2.4 flag execution.batch-state-backend.enabled
1.17-2.4 size execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task jobmanager.adaptive-batch-scheduler.avg-data-volume-per-task | 1.15-1.16 size jobmanager.adaptive-batch-scheduler.avg-data-volume-per-task
1.17-2.4 int execution.batch.adaptive.auto-parallelism.default-source-parallelism jobmanager.adaptive-batch-scheduler.default-source-parallelism | 1.15-1.16 int jobmanager.adaptive-batch-scheduler.default-source-parallelism
1.17-2.4 flag execution.batch.adaptive.auto-parallelism.enabled
1.17-2.4 int execution.batch.adaptive.auto-parallelism.max-parallelism jobmanager.adaptive-batch-scheduler.max-parallelism | 1.15-1.16 int jobmanager.adaptive-batch-scheduler.max-parallelism
1.17-2.4 int execution.batch.adaptive.auto-parallelism.min-parallelism jobmanager.adaptive-batch-scheduler.min-parallelism | 1.15-1.16 int jobmanager.adaptive-batch-scheduler.min-parallelism
2.0-2.4 text[] execution.batch.adaptive.stream-graph-optimization.strategies
1.20-2.4 flag execution.batch.job-recovery.enabled
1.20-2.4 duration execution.batch.job-recovery.previous-worker.recovery.timeout
1.20-2.4 duration execution.batch.job-recovery.snapshot.min-pause
1.17-2.4 duration execution.batch.speculative.block-slow-node-duration jobmanager.adaptive-batch-scheduler.speculative.block-slow-node-duration | 1.16-1.16 duration jobmanager.adaptive-batch-scheduler.speculative.block-slow-node-duration
1.17-2.4 flag execution.batch.speculative.enabled jobmanager.adaptive-batch-scheduler.speculative.enabled | 1.16-1.16 flag jobmanager.adaptive-batch-scheduler.speculative.enabled
1.17-2.4 int execution.batch.speculative.max-concurrent-executions jobmanager.adaptive-batch-scheduler.speculative.max-concurrent-executions | 1.16-1.16 int jobmanager.adaptive-batch-scheduler.speculative.max-concurrent-executions
1.16-2.4 flag execution.buffer-timeout.enabled
1.16-2.4 duration execution.buffer-timeout.interval execution.buffer-timeout | 1.15-1.15 duration execution.buffer-timeout
1.15-2.4 duration execution.checkpointing.aligned-checkpoint-timeout execution.checkpointing.alignment-timeout
1.20-2.4 flag execution.checkpointing.checkpoints-after-tasks-finish execution.checkpointing.checkpoints-after-tasks-finish.enabled | 1.15-1.19 flag execution.checkpointing.checkpoints-after-tasks-finish.enabled
1.20-2.4 flag execution.checkpointing.cleaner.parallel-mode state.checkpoint.cleaner.parallel-mode | 1.19-1.19 flag state.checkpoint.cleaner.parallel-mode
2.4-2.4 flag execution.checkpointing.create-directories-on-job-start
1.20-2.4 flag execution.checkpointing.create-subdir state.checkpoints.create-subdir | 1.19-1.19 flag state.checkpoints.create-subdir
1.20-2.4 size execution.checkpointing.data-inline-threshold state.storage.fs.memory-threshold state.backend.fs.memory-threshold | 1.15-1.19 size state.storage.fs.memory-threshold state.backend.fs.memory-threshold
1.20-2.4 text execution.checkpointing.dir state.checkpoints.dir state.backend.fs.checkpointdir | 1.15-1.19 text state.checkpoints.dir state.backend.fs.checkpointdir
2.3-2.4 flag execution.checkpointing.during-recovery.enabled
1.15-2.4 (DELETE_ON_CANCELLATION,RETAIN_ON_CANCELLATION,NO_EXTERNALIZED_CHECKPOINTS) execution.checkpointing.externalized-checkpoint-retention
1.20-2.4 flag execution.checkpointing.file-merging.across-checkpoint-boundary
1.20-2.4 flag execution.checkpointing.file-merging.enabled
1.20-2.4 size execution.checkpointing.file-merging.max-file-size
1.20-2.4 number execution.checkpointing.file-merging.max-space-amplification
1.20-2.4 int execution.checkpointing.file-merging.max-subtasks-per-file
1.20-2.4 flag execution.checkpointing.file-merging.pool-blocking
1.17-1.20 flag execution.checkpointing.force
1.20-2.4 flag execution.checkpointing.incremental state.backend.incremental | 1.15-1.19 flag state.backend.incremental
1.15-2.4 duration execution.checkpointing.interval
1.19-2.4 duration execution.checkpointing.interval-during-backlog
1.20-2.4 text execution.checkpointing.local-backup.dirs taskmanager.state.local.root-dirs | 1.15-1.19 text taskmanager.state.local.root-dirs
1.20-2.4 flag execution.checkpointing.local-backup.enabled
1.15-2.4 int execution.checkpointing.max-concurrent-checkpoints
1.15-2.4 duration execution.checkpointing.min-pause
1.15-2.4 (EXACTLY_ONCE,AT_LEAST_ONCE) execution.checkpointing.mode
1.20-2.4 int execution.checkpointing.num-retained state.checkpoints.num-retained | 1.15-1.19 int state.checkpoints.num-retained
1.20-2.4 text execution.checkpointing.savepoint-dir state.savepoints.dir savepoints.state.backend.fs.dir | 1.15-1.19 text state.savepoints.dir savepoints.state.backend.fs.dir
1.15-2.4 flag execution.checkpointing.snapshot-compression
1.20-2.4 text execution.checkpointing.storage state.checkpoint-storage | 1.15-1.19 text state.checkpoint-storage
2.4-2.4 duration execution.checkpointing.sync-phase-timeout
1.15-2.4 duration execution.checkpointing.timeout
1.15-2.4 int execution.checkpointing.tolerable-failed-checkpoints
1.17-2.4 flag execution.checkpointing.unaligned.enabled execution.checkpointing.unaligned | 1.15-1.16 flag execution.checkpointing.unaligned
1.15-2.4 flag execution.checkpointing.unaligned.forced
2.4-2.4 flag execution.checkpointing.unaligned.interruptible-timers.emit-intermediate-watermarks
1.20-2.4 flag execution.checkpointing.unaligned.interruptible-timers.enabled
1.17-2.4 int execution.checkpointing.unaligned.max-subtasks-per-channel-state-file
2.3-2.4 flag execution.checkpointing.unaligned.recover-output-on-downstream.enabled
1.20-2.4 int execution.checkpointing.write-buffer-size state.storage.fs.write-buffer-size state.backend.fs.write-buffer-size | 1.15-1.19 int state.storage.fs.write-buffer-size state.backend.fs.write-buffer-size
1.15-2.4 text[] execution.job-listeners
2.0-2.4 text[] execution.job-status-changed-listeners
1.16-2.4 flag execution.program-config.enabled execution.allow-client-job-configurations | 1.15-1.15 flag execution.allow-client-job-configurations
1.16-2.4 text[] execution.program-config.wildcards
1.15-2.4 (STREAMING,BATCH,AUTOMATIC) execution.runtime-mode
1.15-2.4 flag execution.shutdown-on-application-finish
1.15-2.4 flag execution.shutdown-on-attached-exit
1.20-2.4 size execution.sort-keyed-partition.memory
1.20-2.4 size execution.sort-partition.memory
1.15-2.4 flag execution.sorted-inputs.enabled
1.15-2.4 size execution.sorted-inputs.memory
1.20-2.4 flag execution.state-recovery.approximate-local-recovery execution.checkpointing.approximate-local-recovery | 1.17-1.19 flag execution.checkpointing.approximate-local-recovery
1.20-2.4 (CLAIM,NO_CLAIM,LEGACY) execution.state-recovery.claim-mode execution.savepoint-restore-mode | 1.15-1.19 (CLAIM,NO_CLAIM,LEGACY) execution.savepoint-restore-mode
1.20-2.4 flag execution.state-recovery.from-local state.backend.local-recovery | 1.15-1.19 flag state.backend.local-recovery
1.20-2.4 flag execution.state-recovery.ignore-unclaimed-state execution.savepoint.ignore-unclaimed-state | 1.15-1.19 flag execution.savepoint.ignore-unclaimed-state
1.20-2.4 text execution.state-recovery.path execution.savepoint.path | 1.15-1.19 text execution.savepoint.path
1.20-2.4 long execution.state-recovery.without-channel-state.checkpoint-id execution.checkpointing.recover-without-channel-state.checkpoint-id | 1.15-1.19 long execution.checkpointing.recover-without-channel-state.checkpoint-id
1.15-2.4 flag execution.submit-failed-job-on-application-error
1.15-2.4 text execution.target
2.3-2.4 flag execution.terminate-application-on-any-job-terminated-exceptionally
1.15-2.4 text[] external-resources
1.15-1.20 flag fine-grained.shuffle-mode.all-blocking
1.15-2.4 text fs.allowed-fallback-filesystems
1.15-2.4 text fs.default-scheme
1.15-2.4 flag fs.output.always-create-directory
1.15-2.4 flag fs.overwrite-files
1.20-2.4 duration heartbeat.interval | 1.15-1.19 long heartbeat.interval
1.15-2.4 int heartbeat.rpc-failure-threshold
1.20-2.4 duration heartbeat.timeout | 1.15-1.19 long heartbeat.timeout
1.15-2.4 text high-availability.cluster-id high-availability.zookeeper.path.namespace recovery.zookeeper.path.namespace
1.15-1.20 text high-availability.job.delay recovery.job.delay
1.15-2.4 text high-availability.jobmanager.port recovery.jobmanager.port
1.15-2.4 duration high-availability.kubernetes.leader-election.lease-duration
1.15-2.4 duration high-availability.kubernetes.leader-election.renew-deadline
1.15-2.4 duration high-availability.kubernetes.leader-election.retry-period
1.15-2.4 text high-availability.storageDir high-availability.zookeeper.storageDir recovery.zookeeper.storageDir
1.17-2.4 text high-availability.type recovery.mode high-availability | 1.15-1.16 text high-availability recovery.mode
1.15-1.15 flag high-availability.use-old-ha-services
1.15-2.4 text high-availability.zookeeper.client.acl
1.20-2.4 map high-availability.zookeeper.client.authorization
1.20-2.4 duration high-availability.zookeeper.client.connection-timeout recovery.zookeeper.client.connection-timeout | 1.15-1.19 int high-availability.zookeeper.client.connection-timeout recovery.zookeeper.client.connection-timeout
1.18-2.4 flag high-availability.zookeeper.client.ensemble-tracker
1.20-2.4 duration high-availability.zookeeper.client.max-close-wait
1.15-2.4 int high-availability.zookeeper.client.max-retry-attempts recovery.zookeeper.client.max-retry-attempts
2.0-2.4 duration high-availability.zookeeper.client.max-retry-wait
1.20-2.4 duration high-availability.zookeeper.client.retry-wait recovery.zookeeper.client.retry-wait | 1.15-1.19 int high-availability.zookeeper.client.retry-wait recovery.zookeeper.client.retry-wait
1.20-2.4 duration high-availability.zookeeper.client.session-timeout recovery.zookeeper.client.session-timeout | 1.15-1.19 int high-availability.zookeeper.client.session-timeout recovery.zookeeper.client.session-timeout
1.20-2.4 int high-availability.zookeeper.client.simulated-session-expiration-percent
1.15-2.4 flag high-availability.zookeeper.client.tolerate-suspended-connections
2.3-2.4 text high-availability.zookeeper.path.applications
2.0-2.4 text high-availability.zookeeper.path.execution-plans recovery.zookeeper.path.jobgraphs high-availability.zookeeper.path.jobgraphs | 1.15-1.20 text high-availability.zookeeper.path.jobgraphs recovery.zookeeper.path.jobgraphs
1.15-2.4 text high-availability.zookeeper.path.root recovery.zookeeper.path.root
1.15-1.20 text high-availability.zookeeper.path.running-registry
1.15-2.4 text high-availability.zookeeper.quorum recovery.zookeeper.quorum
2.3-2.4 flag historyserver.archive.clean-expired-applications
1.15-2.4 flag historyserver.archive.clean-expired-jobs
1.15-2.4 text historyserver.archive.fs.dir
1.20-2.4 duration historyserver.archive.fs.refresh-interval | 1.15-1.19 long historyserver.archive.fs.refresh-interval
2.3-2.4 int historyserver.archive.retained-applications
1.15-2.4 int historyserver.archive.retained-jobs
2.2-2.4 duration historyserver.archive.retained-ttl
2.4-2.4 (FILE,ROCKSDB) historyserver.archive.storage.type
1.16-2.4 text historyserver.log.jobmanager.url-pattern
1.16-2.4 text historyserver.log.taskmanager.url-pattern
1.15-2.4 text historyserver.web.address
1.15-2.4 int historyserver.web.port
1.20-2.4 duration historyserver.web.refresh-interval | 1.15-1.19 long historyserver.web.refresh-interval
1.15-2.4 flag historyserver.web.ssl.enabled
1.15-2.4 text historyserver.web.tmpdir
1.15-2.4 text internal.cluster.execution-mode
1.15-2.4 flag internal.io.tmpdirs.use-local-default
1.15-2.4 text internal.jobgraph-path
1.16-2.4 text internal.taskmanager.node-id
1.15-2.4 text internal.taskmanager.resource-id.metadata
1.15-2.4 text io.tmp.dirs taskmanager.tmp.dirs
1.15-2.4 text jmx.server.port
1.20-2.4 duration job-event.store.write-buffer.flush-interval
1.20-2.4 size job-event.store.write-buffer.size
1.15-2.4 flag job-result-store.delete-on-commit
1.15-2.4 text job-result-store.storage-path
2.0-2.4 duration jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling jobmanager.adaptive-scheduler.scaling-interval.min | 1.19-1.20 duration jobmanager.adaptive-scheduler.scaling-interval.min
2.0-2.4 duration jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout
1.15-2.4 int jobmanager.adaptive-scheduler.min-parallelism-increase
1.19-2.4 flag jobmanager.adaptive-scheduler.prefer-minimal-taskmanagers
2.4-2.4 flag jobmanager.adaptive-scheduler.rescale-trigger.active-checkpoint.enabled
2.0-2.4 int jobmanager.adaptive-scheduler.rescale-trigger.max-checkpoint-failures
2.0-2.4 duration jobmanager.adaptive-scheduler.rescale-trigger.max-delay
1.19-2.4 duration jobmanager.adaptive-scheduler.scaling-interval.max
2.0-2.4 duration jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout jobmanager.adaptive-scheduler.resource-stabilization-timeout | 1.15-1.20 duration jobmanager.adaptive-scheduler.resource-stabilization-timeout
2.0-2.4 duration jobmanager.adaptive-scheduler.submission.resource-wait-timeout jobmanager.adaptive-scheduler.resource-wait-timeout | 1.15-1.20 duration jobmanager.adaptive-scheduler.resource-wait-timeout
1.15-2.4 text jobmanager.archive.fs.dir
2.4-2.4 flag jobmanager.archive.only-failed-jobs
1.15-2.4 text jobmanager.bind-host
1.15-2.4 int jobmanager.execution.attempts-history-size job-manager.max-attempts-history-size
1.15-2.4 text jobmanager.execution.failover-strategy
1.18-2.4 text jobmanager.failure-enrichers
1.15-2.4 int jobmanager.future-pool.size
1.15-1.20 int jobmanager.heap.mb
1.15-1.20 size jobmanager.heap.size
1.15-2.4 int jobmanager.io-pool.size
1.15-2.4 flag jobmanager.memory.enable-jvm-direct-memory-limit
1.15-2.4 size jobmanager.memory.flink.size
1.15-2.4 size jobmanager.memory.heap.size
1.15-2.4 size jobmanager.memory.jvm-metaspace.size
1.15-2.4 number jobmanager.memory.jvm-overhead.fraction
1.15-2.4 size jobmanager.memory.jvm-overhead.max
1.15-2.4 size jobmanager.memory.jvm-overhead.min
1.15-2.4 size jobmanager.memory.off-heap.size
1.15-2.4 size jobmanager.memory.process.size
1.17-2.4 (ALL_PRODUCERS_FINISHED,ONLY_FINISHED_PRODUCERS,UNFINISHED_PRODUCERS) jobmanager.partition.hybrid.partition-data-consume-constraint
1.15-2.4 flag jobmanager.partition.release-during-job-execution
1.15-2.4 text jobmanager.resource-id
1.15-2.4 flag jobmanager.retrieve-taskmanager-hostname
1.15-2.4 text jobmanager.rpc.address
1.15-2.4 int jobmanager.rpc.bind-port
1.15-2.4 int jobmanager.rpc.port
2.0-2.4 (Default,Adaptive,AdaptiveBatch) jobmanager.scheduler | 1.16-1.20 (Ng,Default,Adaptive,AdaptiveBatch) jobmanager.scheduler | 1.15-1.15 (Ng,Adaptive,AdaptiveBatch) jobmanager.scheduler
1.18-2.4 int jobmanager.task-deployment.offload-shuffle-descriptors-to-blob-server.threshold-num
1.15-2.4 long jobstore.expiration-time
1.20-2.4 flag kubernetes.artifacts.local-upload-enabled
1.20-2.4 flag kubernetes.artifacts.local-upload-overwrite
1.20-2.4 text kubernetes.artifacts.local-upload-target
1.15-2.4 int kubernetes.client.io-pool.size
1.16-2.4 text kubernetes.client.user-agent
1.15-2.4 text kubernetes.cluster-id
1.15-2.4 text kubernetes.config.file
1.15-2.4 (IfNotPresent,Always,Never) kubernetes.container.image.pull-policy
1.15-2.4 text[] kubernetes.container.image.pull-secrets
1.17-2.4 text kubernetes.container.image.ref kubernetes.container.image | 1.15-1.16 text kubernetes.container.image
1.15-2.4 text kubernetes.context
1.17-2.4 flag kubernetes.decorator.hadoop-conf-mount.enabled
1.17-2.4 flag kubernetes.decorator.kerberos-mount.enabled
1.15-2.4 text kubernetes.entry.path
1.15-2.4 map[] kubernetes.env.secretKeyRef
1.15-2.4 text kubernetes.flink.conf.dir
1.15-2.4 text kubernetes.flink.log.dir
1.15-2.4 text kubernetes.hadoop.conf.config-map.name
1.15-2.4 flag kubernetes.hostnetwork.enabled
1.20-2.4 map kubernetes.internal-service.annotations
2.2-2.4 map kubernetes.internal-service.labels
1.15-2.4 text kubernetes.internal.jobmanager.entrypoint.class
1.15-2.4 map kubernetes.jobmanager.annotations
1.17-2.4 number kubernetes.jobmanager.cpu.amount kubernetes.jobmanager.cpu | 1.15-1.16 number kubernetes.jobmanager.cpu
1.15-2.4 number kubernetes.jobmanager.cpu.limit-factor
1.16-2.4 text kubernetes.jobmanager.entrypoint.args
1.15-2.4 map kubernetes.jobmanager.labels
1.15-2.4 number kubernetes.jobmanager.memory.limit-factor
1.15-2.4 map kubernetes.jobmanager.node-selector
1.15-2.4 map[] kubernetes.jobmanager.owner.reference
1.15-2.4 int kubernetes.jobmanager.replicas
1.15-2.4 text kubernetes.jobmanager.service-account
1.15-2.4 map[] kubernetes.jobmanager.tolerations
1.15-2.4 text kubernetes.namespace
1.16-2.4 text kubernetes.node-name-label
2.3-2.4 flag kubernetes.persistent-volume-claim-read-only
2.3-2.4 map kubernetes.persistent-volume-claims
1.17-2.4 text kubernetes.pod-template-file.default kubernetes.pod-template-file | 1.15-1.16 text kubernetes.pod-template-file
1.15-2.4 text kubernetes.pod-template-file.jobmanager
1.15-2.4 text kubernetes.pod-template-file.taskmanager
1.15-2.4 map kubernetes.rest-service.annotations
1.15-2.4 (InternalIP,ExternalIP) kubernetes.rest-service.exposed.node-port-address-type
1.15-2.4 (ClusterIP,NodePort,LoadBalancer,Headless_ClusterIP) kubernetes.rest-service.exposed.type
2.2-2.4 map kubernetes.rest-service.labels
1.15-2.4 map kubernetes.secrets
1.15-2.4 text kubernetes.service-account
1.15-2.4 map kubernetes.taskmanager.annotations
1.17-2.4 number kubernetes.taskmanager.cpu.amount kubernetes.taskmanager.cpu | 1.15-1.16 number kubernetes.taskmanager.cpu
1.15-2.4 number kubernetes.taskmanager.cpu.limit-factor
1.16-2.4 text kubernetes.taskmanager.entrypoint.args
1.15-2.4 map kubernetes.taskmanager.labels
1.15-2.4 number kubernetes.taskmanager.memory.limit-factor
1.15-2.4 map kubernetes.taskmanager.node-selector
1.15-2.4 text kubernetes.taskmanager.service-account
1.15-2.4 map[] kubernetes.taskmanager.tolerations
1.20-2.4 duration kubernetes.transactional-operation.initial-retry-delay
1.15-2.4 int kubernetes.transactional-operation.max-retries
1.20-2.4 duration kubernetes.transactional-operation.max-retry-delay
1.15-1.20 int local.number-resourcemanager
2.2-2.4 duration materialized-table.default-freshness.continuous
2.2-2.4 duration materialized-table.default-freshness.full
2.3-2.4 (FROM_BEGINNING,FROM_NOW,FROM_TIMESTAMP,RESUME_OR_FROM_BEGINNING,RESUME_OR_FROM_NOW,RESUME_OR_FROM_TIMESTAMP) materialized-table.default-start-mode
1.20-2.4 duration materialized-table.refresh-mode.freshness-threshold
2.4-2.4 map mdc.job-configuration-to-mdc-keys
1.20-2.4 duration metrics.fetcher.update-interval | 1.15-1.19 long metrics.fetcher.update-interval
1.15-2.4 text metrics.internal.query-service.port
1.15-2.4 int metrics.internal.query-service.thread-priority
1.15-2.4 (STATE,CURRENT_TIME,TOTAL_TIME)[] metrics.job.status.enable
1.15-2.4 text metrics.latency.granularity
1.15-2.4 int metrics.latency.history-size
1.20-2.4 duration metrics.latency.interval | 1.15-1.19 long metrics.latency.interval
1.15-2.4 text metrics.reporters
1.15-2.4 text metrics.scope.delimiter
1.15-2.4 text metrics.scope.jm
1.17-2.4 text metrics.scope.jm-job metrics.scope.jm.job | 1.15-1.16 text metrics.scope.jm.job
1.18-2.4 text metrics.scope.jm-operator
1.15-2.4 text metrics.scope.operator
1.15-2.4 text metrics.scope.task
1.15-2.4 text metrics.scope.tm
1.17-2.4 text metrics.scope.tm-job metrics.scope.tm.job | 1.15-1.16 text metrics.scope.tm.job
1.15-2.4 flag metrics.system-resource
1.20-2.4 duration metrics.system-resource-probing-interval | 1.15-1.19 long metrics.system-resource-probing-interval
1.19-2.4 int minicluster.number-of-taskmanagers local.number-taskmanager
1.15-2.4 int parallelism.default
1.18-2.4 flag pekko.ask.callstack akka.ask.callstack | 1.15-1.17 flag akka.ask.callstack
1.18-2.4 duration pekko.ask.timeout akka.ask.timeout | 1.15-1.17 duration akka.ask.timeout
1.18-2.4 number pekko.client-socket-worker-pool.pool-size-factor akka.client-socket-worker-pool.pool-size-factor | 1.15-1.17 number akka.client-socket-worker-pool.pool-size-factor
1.18-2.4 int pekko.client-socket-worker-pool.pool-size-max akka.client-socket-worker-pool.pool-size-max | 1.15-1.17 int akka.client-socket-worker-pool.pool-size-max
1.18-2.4 int pekko.client-socket-worker-pool.pool-size-min akka.client-socket-worker-pool.pool-size-min | 1.15-1.17 int akka.client-socket-worker-pool.pool-size-min
1.18-2.4 number pekko.fork-join-executor.parallelism-factor akka.fork-join-executor.parallelism-factor | 1.15-1.17 number akka.fork-join-executor.parallelism-factor
1.18-2.4 int pekko.fork-join-executor.parallelism-max akka.fork-join-executor.parallelism-max | 1.15-1.17 int akka.fork-join-executor.parallelism-max
1.18-2.4 int pekko.fork-join-executor.parallelism-min akka.fork-join-executor.parallelism-min | 1.15-1.17 int akka.fork-join-executor.parallelism-min
1.18-2.4 text pekko.framesize akka.framesize | 1.15-1.17 text akka.framesize
1.18-2.4 flag pekko.jvm-exit-on-fatal-error akka.jvm-exit-on-fatal-error | 1.15-1.17 flag akka.jvm-exit-on-fatal-error
1.18-2.4 flag pekko.log.lifecycle.events akka.log.lifecycle.events | 1.15-1.17 flag akka.log.lifecycle.events
1.18-2.4 duration pekko.lookup.timeout akka.lookup.timeout | 1.15-1.17 duration akka.lookup.timeout
1.19-2.4 number pekko.remote-fork-join-executor.parallelism-factor
1.19-2.4 int pekko.remote-fork-join-executor.parallelism-max
1.19-2.4 int pekko.remote-fork-join-executor.parallelism-min
1.18-2.4 long pekko.retry-gate-closed-for akka.retry-gate-closed-for | 1.15-1.17 long akka.retry-gate-closed-for
1.18-2.4 flag pekko.rpc.force-invocation-serialization akka.rpc.force-invocation-serialization | 1.16-1.17 flag akka.rpc.force-invocation-serialization
1.18-2.4 number pekko.server-socket-worker-pool.pool-size-factor akka.server-socket-worker-pool.pool-size-factor | 1.15-1.17 number akka.server-socket-worker-pool.pool-size-factor
1.18-2.4 int pekko.server-socket-worker-pool.pool-size-max akka.server-socket-worker-pool.pool-size-max | 1.15-1.17 int akka.server-socket-worker-pool.pool-size-max
1.18-2.4 int pekko.server-socket-worker-pool.pool-size-min akka.server-socket-worker-pool.pool-size-min | 1.15-1.17 int akka.server-socket-worker-pool.pool-size-min
1.18-2.4 flag pekko.ssl.enabled akka.ssl.enabled | 1.15-1.17 flag akka.ssl.enabled
1.20-2.4 duration pekko.startup-timeout akka.startup-timeout | 1.18-1.19 text pekko.startup-timeout akka.startup-timeout | 1.15-1.17 text akka.startup-timeout
1.20-2.4 duration pekko.tcp.timeout akka.tcp.timeout | 1.18-1.19 text pekko.tcp.timeout akka.tcp.timeout | 1.15-1.17 text akka.tcp.timeout
1.18-2.4 int pekko.throughput akka.throughput | 1.15-1.17 int akka.throughput
1.15-2.4 flag pipeline.auto-generate-uids
1.15-1.20 flag pipeline.auto-type-registration
1.15-2.4 duration pipeline.auto-watermark-interval
1.15-2.4 text[] pipeline.cached-files
1.15-2.4 int pipeline.cep.sharedbuffer.cache.entry-slots
1.15-2.4 int pipeline.cep.sharedbuffer.cache.event-slots
1.15-2.4 duration pipeline.cep.sharedbuffer.cache.statistics-interval
1.15-2.4 text[] pipeline.classpaths
1.15-2.4 (NONE,TOP_LEVEL,RECURSIVE) pipeline.closure-cleaner-level
1.15-1.20 text[] pipeline.default-kryo-serializers
1.15-2.4 flag pipeline.force-avro
1.15-2.4 flag pipeline.force-kryo
1.20-2.4 flag pipeline.force-kryo-avro
2.4-2.4 (REBALANCE,FAIL,KEEP_FORWARD) pipeline.forward-edge.parallelism-mismatch-mode
1.15-2.4 flag pipeline.generic-types
1.15-2.4 map pipeline.global-job-parameters
1.15-2.4 text[] pipeline.jars
1.17-2.4 map pipeline.jobvertex-parallelism-overrides
1.15-2.4 int pipeline.max-parallelism
1.15-2.4 text pipeline.name
1.15-2.4 flag pipeline.object-reuse
1.18-2.4 flag pipeline.operator-chaining.chain-operators-with-different-max-parallelism
1.18-2.4 flag pipeline.operator-chaining.enabled pipeline.operator-chaining | 1.15-1.17 flag pipeline.operator-chaining
1.15-1.20 text[] pipeline.registered-kryo-types
1.15-1.20 text[] pipeline.registered-pojo-types
1.19-2.4 text[] pipeline.serialization-config
2.3-2.4 flag pipeline.sources.pause-until-first-checkpoint
1.15-1.20 (ProcessingTime,IngestionTime,EventTime) pipeline.time-characteristic
1.15-2.4 (TREE,CASCADING) pipeline.vertex-description-mode
1.15-2.4 flag pipeline.vertex-name-include-index-prefix
1.17-2.4 flag pipeline.watermark-alignment.allow-unaligned-source-splits
2.3-2.4 int pipeline.watermark-alignment.buffer-size
1.15-2.4 text[] plugin.classloader.parent-first-patterns.additional
1.15-2.4 text[] plugin.classloader.parent-first-patterns.default
1.15-2.4 text process.jobmanager.working-dir
1.15-2.4 text process.taskmanager.working-dir
1.15-2.4 text process.working-dir
1.15-2.4 text python.archives
1.15-2.4 text python.client.executable
1.15-2.4 text python.executable
1.15-2.4 text python.execution-mode
1.15-2.4 text python.files
1.15-2.4 int python.fn-execution.arrow.batch.size
1.15-2.4 int python.fn-execution.bundle.size
1.15-2.4 long python.fn-execution.bundle.time
1.15-2.4 flag python.fn-execution.memory.managed
1.15-2.4 map python.internal.archives-key-map
1.15-2.4 map python.internal.files-key-map
1.15-2.4 map python.internal.requirements-file-key
1.15-2.4 map python.job-options
2.3-2.4 text python.logging.default.level
2.3-2.4 map python.logging.level.overrides
1.15-2.4 text python.loopback-server.address
1.15-2.4 int python.map-state.iterate-response-batch-size
1.15-2.4 int python.map-state.read-cache-size
1.15-2.4 int python.map-state.write-cache-size
1.15-2.4 flag python.metric.enabled
1.15-2.4 flag python.operator-chaining.enabled
1.15-2.4 flag python.profile.enabled
1.18-2.4 text python.pythonpath
1.15-2.4 text python.requirements
1.15-2.4 int python.state.cache-size
1.15-2.4 flag python.systemenv.enabled
1.15-2.4 int queryable-state.client.network-threads query.client.network-threads
1.15-2.4 flag queryable-state.enable
1.15-2.4 int queryable-state.proxy.network-threads query.proxy.network-threads
1.15-2.4 text queryable-state.proxy.ports query.proxy.ports
1.15-2.4 int queryable-state.proxy.query-threads query.proxy.query-threads
1.15-2.4 int queryable-state.server.network-threads query.server.network-threads
1.15-2.4 text queryable-state.server.ports query.server.ports
1.15-2.4 int queryable-state.server.query-threads query.server.query-threads
1.20-2.4 duration resourcemanager.job.timeout | 1.15-1.19 text resourcemanager.job.timeout
1.16-2.4 duration resourcemanager.previous-worker.recovery.timeout
1.15-2.4 int resourcemanager.rpc.port
1.20-2.4 duration resourcemanager.standalone.start-up-time | 1.15-1.19 long resourcemanager.standalone.start-up-time
1.15-2.4 number resourcemanager.start-worker.max-failure-rate
1.15-2.4 duration resourcemanager.start-worker.retry-interval
1.15-2.4 duration resourcemanager.taskmanager-registration.timeout
1.15-1.20 flag resourcemanager.taskmanager-release.wait.result.consumed
1.20-2.4 duration resourcemanager.taskmanager-timeout slotmanager.taskmanager-timeout | 1.15-1.19 long resourcemanager.taskmanager-timeout slotmanager.taskmanager-timeout
1.15-2.4 text rest.address
1.15-2.4 duration rest.async.store-duration
1.20-2.4 duration rest.await-leader-timeout | 1.15-1.19 long rest.await-leader-timeout
1.15-2.4 text rest.bind-address web.address jobmanager.web.address
1.15-2.4 text rest.bind-port jobmanager.web.port
1.18-2.4 int rest.cache.checkpoint-statistics.size
1.18-2.4 duration rest.cache.checkpoint-statistics.timeout
2.3-2.4 duration rest.cache.execution-graph.timeout
1.15-2.4 int rest.client.max-content-length
1.20-2.4 duration rest.connection-timeout | 1.15-1.19 long rest.connection-timeout
1.15-2.4 duration rest.flamegraph.cleanup-interval
1.15-2.4 duration rest.flamegraph.delay-between-samples
1.15-2.4 flag rest.flamegraph.enabled
1.15-2.4 int rest.flamegraph.num-samples
1.15-2.4 duration rest.flamegraph.refresh-interval
1.15-2.4 int rest.flamegraph.stack-depth
1.20-2.4 duration rest.idleness-timeout | 1.15-1.19 long rest.idleness-timeout
1.19-2.4 text rest.path
1.15-2.4 int rest.port web.port
1.19-2.4 text rest.profiling.dir
1.19-2.4 duration rest.profiling.duration-max
1.19-2.4 flag rest.profiling.enabled
1.19-2.4 int rest.profiling.history-size
1.20-2.4 duration rest.retry.delay | 1.15-1.19 long rest.retry.delay
1.15-2.4 int rest.retry.max-attempts
1.15-2.4 int rest.server.max-content-length
1.15-2.4 int rest.server.numThreads
1.15-2.4 int rest.server.thread-priority
1.18-2.4 text rest.url-prefix
1.19-2.4 int restart-strategy.exponential-delay.attempts-before-reset-backoff
1.15-2.4 number restart-strategy.exponential-delay.backoff-multiplier
1.15-2.4 duration restart-strategy.exponential-delay.initial-backoff
1.15-2.4 number restart-strategy.exponential-delay.jitter-factor
1.15-2.4 duration restart-strategy.exponential-delay.max-backoff
1.15-2.4 duration restart-strategy.exponential-delay.reset-backoff-threshold
1.15-2.4 duration restart-strategy.failure-rate.delay
1.15-2.4 duration restart-strategy.failure-rate.failure-rate-interval
1.15-2.4 int restart-strategy.failure-rate.max-failures-per-interval
1.15-2.4 int restart-strategy.fixed-delay.attempts
1.15-2.4 duration restart-strategy.fixed-delay.delay
1.17-2.4 text restart-strategy.type restart-strategy | 1.15-1.16 text restart-strategy
1.15-2.4 (REACTIVE) scheduler-mode
1.15-2.4 text[] security.context.factory.classes
2.4-2.4 flag security.delegation.tokens.enabled | 1.17-2.3 flag security.delegation.tokens.enabled security.kerberos.fetch.delegation-token | 1.15-1.16 flag security.kerberos.fetch.delegation-token
2.4-2.4 duration security.delegation.tokens.renewal.retry.initial.backoff
2.4-2.4 duration security.delegation.tokens.renewal.retry.max.backoff security.delegation.tokens.renewal.retry.backoff | 1.17-2.3 duration security.delegation.tokens.renewal.retry.backoff security.kerberos.tokens.renewal.retry.backoff | 1.16-1.16 duration security.kerberos.tokens.renewal.retry.backoff
2.4-2.4 number security.delegation.tokens.renewal.time-ratio | 1.17-2.3 number security.delegation.tokens.renewal.time-ratio security.kerberos.tokens.renewal.time-ratio | 1.16-1.16 number security.kerberos.tokens.renewal.time-ratio
1.16-2.4 text[] security.kerberos.access.hadoopFileSystems yarn.security.kerberos.additionalFileSystems
1.15-2.4 text security.kerberos.krb5-conf.path
1.15-2.4 text security.kerberos.login.contexts
1.15-2.4 text security.kerberos.login.keytab security.keytab
1.15-2.4 text security.kerberos.login.principal security.principal
1.15-2.4 flag security.kerberos.login.use-ticket-cache
1.16-2.4 duration security.kerberos.relogin.period
1.15-2.4 text[] security.module.factory.classes
2.4-2.4 text[] security.redaction.additional-keys
1.15-2.4 text security.ssl.algorithms
1.15-1.20 flag security.ssl.enabled
1.15-2.4 text security.ssl.internal.cert.fingerprint
1.15-2.4 int security.ssl.internal.close-notify-flush-timeout security.ssl.close-notify-flush-timeout
1.15-2.4 flag security.ssl.internal.enabled
1.15-2.4 int security.ssl.internal.handshake-timeout security.ssl.handshake-timeout
1.15-2.4 text security.ssl.internal.key-password
1.15-2.4 text security.ssl.internal.keystore
1.15-2.4 text security.ssl.internal.keystore-password
1.20-2.4 text security.ssl.internal.keystore-type
1.15-2.4 int security.ssl.internal.session-cache-size security.ssl.session-cache-size
1.15-2.4 int security.ssl.internal.session-timeout security.ssl.session-timeout
1.15-2.4 text security.ssl.internal.truststore
1.15-2.4 text security.ssl.internal.truststore-password
1.20-2.4 text security.ssl.internal.truststore-type
1.15-2.4 text security.ssl.key-password
1.15-2.4 text security.ssl.keystore
1.15-2.4 text security.ssl.keystore-password
1.15-2.4 text security.ssl.protocol
1.15-2.4 text security.ssl.provider
1.15-2.4 flag security.ssl.rest.authentication-enabled
1.15-2.4 text security.ssl.rest.cert.fingerprint
1.15-2.4 flag security.ssl.rest.enabled
1.15-2.4 text security.ssl.rest.key-password
1.15-2.4 text security.ssl.rest.keystore
1.15-2.4 text security.ssl.rest.keystore-password
1.20-2.4 text security.ssl.rest.keystore-type
1.15-2.4 text security.ssl.rest.truststore
1.15-2.4 text security.ssl.rest.truststore-password
1.20-2.4 text security.ssl.rest.truststore-type
2.3-2.4 flag security.ssl.rest.verify-hostname
1.15-2.4 text security.ssl.truststore
1.15-2.4 text security.ssl.truststore-password
1.15-2.4 flag security.ssl.verify-hostname
1.15-2.4 text shuffle-service-factory.class
1.20-2.4 duration slot.idle.timeout | 1.15-1.19 long slot.idle.timeout
2.0-2.4 duration slot.request.max-interval
1.20-2.4 duration slot.request.timeout | 1.15-1.19 long slot.request.timeout
1.17-2.4 duration slotmanager.declare-needed-resource.delay
1.15-2.4 number slotmanager.max-total-resource.cpu
1.15-2.4 size slotmanager.max-total-resource.memory
1.19-2.4 number slotmanager.min-total-resource.cpu
1.19-2.4 size slotmanager.min-total-resource.memory
1.15-2.4 int slotmanager.number-of-slots.max
1.19-2.4 int slotmanager.number-of-slots.min
1.15-2.4 int slotmanager.redundant-taskmanager-num
1.15-1.17 long slotmanager.request-timeout
1.16-2.4 duration slotmanager.requirement-check.delay
1.16-2.4 duration slow-task-detector.check-interval
1.16-2.4 duration slow-task-detector.execution-time.baseline-lower-bound
1.16-2.4 number slow-task-detector.execution-time.baseline-multiplier
1.16-2.4 number slow-task-detector.execution-time.baseline-ratio
1.15-1.20 flag state.backend.async
1.16-1.18 flag state.backend.changelog.enabled_for_application
1.20-2.4 size state.backend.forst.block.blocksize
1.20-2.4 size state.backend.forst.block.cache-size
1.20-2.4 size state.backend.forst.block.metadata-blocksize
1.20-2.4 number state.backend.forst.bloom-filter.bits-per-key
1.20-2.4 flag state.backend.forst.bloom-filter.block-based-mode
2.0-2.4 text state.backend.forst.cache.dir
2.0-2.4 int state.backend.forst.cache.lru.access-before-promote
2.0-2.4 int state.backend.forst.cache.lru.promote-limit
2.0-2.4 size state.backend.forst.cache.reserve-size
2.0-2.4 size state.backend.forst.cache.size-based-limit
2.0-2.4 duration state.backend.forst.compaction.filter.periodic-compaction-time
2.0-2.4 long state.backend.forst.compaction.filter.query-time-after-num-entries
1.20-2.4 size state.backend.forst.compaction.level.max-size-level-base
1.20-2.4 size state.backend.forst.compaction.level.target-file-size-base
1.20-2.4 flag state.backend.forst.compaction.level.use-dynamic-size
1.20-2.4 (LEVEL,UNIVERSAL,FIFO,NONE) state.backend.forst.compaction.style
1.20-2.4 (NO_COMPRESSION,SNAPPY_COMPRESSION,ZLIB_COMPRESSION,BZLIB2_COMPRESSION,LZ4_COMPRESSION,LZ4HC_COMPRESSION,XPRESS_COMPRESSION,ZSTD_COMPRESSION,DISABLE_COMPRESSION_OPTION)[] state.backend.forst.compression.per.level
2.0-2.4 flag state.backend.forst.executor.inline-coordinator
2.0-2.4 flag state.backend.forst.executor.inline-write
2.0-2.4 int state.backend.forst.executor.read-io-parallelism
2.0-2.4 int state.backend.forst.executor.write-io-parallelism
1.20-2.4 int state.backend.forst.files.open
1.20-2.4 text state.backend.forst.local-dir
1.20-2.4 text state.backend.forst.log.dir
1.20-2.4 int state.backend.forst.log.file-num
1.20-2.4 (DEBUG_LEVEL,INFO_LEVEL,WARN_LEVEL,ERROR_LEVEL,FATAL_LEVEL,HEADER_LEVEL,NUM_INFO_LOG_LEVELS) state.backend.forst.log.level
1.20-2.4 size state.backend.forst.log.max-file-size
1.20-2.4 size state.backend.forst.memory.fixed-per-slot
1.20-2.4 size state.backend.forst.memory.fixed-per-tm
1.20-2.4 number state.backend.forst.memory.high-prio-pool-ratio
1.20-2.4 flag state.backend.forst.memory.managed
1.20-2.4 flag state.backend.forst.memory.partitioned-index-filters
1.20-2.4 number state.backend.forst.memory.write-buffer-ratio
1.20-2.4 flag state.backend.forst.metrics.actual-delayed-write-rate
1.20-2.4 flag state.backend.forst.metrics.background-errors
1.20-2.4 flag state.backend.forst.metrics.block-cache-capacity
2.0-2.4 flag state.backend.forst.metrics.block-cache-hit
2.0-2.4 flag state.backend.forst.metrics.block-cache-miss
1.20-2.4 flag state.backend.forst.metrics.block-cache-pinned-usage
1.20-2.4 flag state.backend.forst.metrics.block-cache-usage
2.0-2.4 flag state.backend.forst.metrics.bloom-filter-full-positive
2.0-2.4 flag state.backend.forst.metrics.bloom-filter-full-true-positive
2.0-2.4 flag state.backend.forst.metrics.bloom-filter-useful
2.0-2.4 flag state.backend.forst.metrics.bytes-read
2.0-2.4 flag state.backend.forst.metrics.bytes-written
2.0-2.4 flag state.backend.forst.metrics.column-family-as-variable
1.20-2.4 flag state.backend.forst.metrics.compaction-pending
2.0-2.4 flag state.backend.forst.metrics.compaction-read-bytes
2.0-2.4 flag state.backend.forst.metrics.compaction-write-bytes
1.20-2.4 flag state.backend.forst.metrics.cur-size-active-mem-table
1.20-2.4 flag state.backend.forst.metrics.cur-size-all-mem-tables
1.20-2.4 flag state.backend.forst.metrics.estimate-live-data-size
1.20-2.4 flag state.backend.forst.metrics.estimate-num-keys
1.20-2.4 flag state.backend.forst.metrics.estimate-pending-compaction-bytes
1.20-2.4 flag state.backend.forst.metrics.estimate-table-readers-mem
1.20-2.4 flag state.backend.forst.metrics.is-write-stopped
2.0-2.4 flag state.backend.forst.metrics.iter-bytes-read
1.20-2.4 flag state.backend.forst.metrics.live-sst-files-size
1.20-2.4 flag state.backend.forst.metrics.mem-table-flush-pending
1.20-2.4 flag state.backend.forst.metrics.num-deletes-active-mem-table
1.20-2.4 flag state.backend.forst.metrics.num-deletes-imm-mem-tables
1.20-2.4 flag state.backend.forst.metrics.num-entries-active-mem-table
1.20-2.4 flag state.backend.forst.metrics.num-entries-imm-mem-tables
2.0-2.4 flag state.backend.forst.metrics.num-files-at-level
1.20-2.4 flag state.backend.forst.metrics.num-immutable-mem-table
1.20-2.4 flag state.backend.forst.metrics.num-live-versions
1.20-2.4 flag state.backend.forst.metrics.num-running-compactions
1.20-2.4 flag state.backend.forst.metrics.num-running-flushes
1.20-2.4 flag state.backend.forst.metrics.num-snapshots
1.20-2.4 flag state.backend.forst.metrics.size-all-mem-tables
2.0-2.4 flag state.backend.forst.metrics.stall-micros
1.20-2.4 flag state.backend.forst.metrics.total-sst-files-size
1.20-2.4 text state.backend.forst.options-factory
2.0-2.4 text state.backend.forst.primary-dir
1.20-1.20 text state.backend.forst.remote-dir
2.0-2.4 flag state.backend.forst.rescaling.use-delete-files-in-range
2.0-2.4 number state.backend.forst.restore-overlap-fraction-threshold
2.1-2.4 flag state.backend.forst.sync.enforce-local
1.20-2.4 int state.backend.forst.thread.num
2.0-2.4 int state.backend.forst.timer-service.cache-size
2.0-2.4 (HEAP,ForStDB) state.backend.forst.timer-service.factory
1.20-2.4 flag state.backend.forst.use-bloom-filter
2.0-2.4 flag state.backend.forst.use-ingest-db-restore-mode
1.20-2.4 size state.backend.forst.write-batch-size
1.20-2.4 int state.backend.forst.writebuffer.count
1.20-2.4 int state.backend.forst.writebuffer.number-to-merge
1.20-2.4 size state.backend.forst.writebuffer.size
1.15-2.4 size state.backend.rocksdb.block.blocksize
1.15-2.4 size state.backend.rocksdb.block.cache-size
1.15-2.4 size state.backend.rocksdb.block.metadata-blocksize
1.15-2.4 number state.backend.rocksdb.bloom-filter.bits-per-key
1.15-2.4 flag state.backend.rocksdb.bloom-filter.block-based-mode
1.15-2.4 int state.backend.rocksdb.checkpoint.transfer.thread.num
2.0-2.4 duration state.backend.rocksdb.compaction.filter.periodic-compaction-time
2.0-2.4 long state.backend.rocksdb.compaction.filter.query-time-after-num-entries
1.15-2.4 size state.backend.rocksdb.compaction.level.max-size-level-base
1.15-2.4 size state.backend.rocksdb.compaction.level.target-file-size-base
1.15-2.4 flag state.backend.rocksdb.compaction.level.use-dynamic-size
1.15-2.4 (LEVEL,UNIVERSAL,FIFO,NONE) state.backend.rocksdb.compaction.style
1.19-2.4 (NO_COMPRESSION,SNAPPY_COMPRESSION,ZLIB_COMPRESSION,BZLIB2_COMPRESSION,LZ4_COMPRESSION,LZ4HC_COMPRESSION,XPRESS_COMPRESSION,ZSTD_COMPRESSION,DISABLE_COMPRESSION_OPTION)[] state.backend.rocksdb.compression.per.level
1.15-2.4 int state.backend.rocksdb.files.open
1.20-2.4 flag state.backend.rocksdb.incremental-restore-async-compact-after-rescale
2.0-2.4 text state.backend.rocksdb.localdir | 1.15-1.20 text state.backend.rocksdb.localdir state.backend.rocksdb.checkpointdir
1.15-2.4 text state.backend.rocksdb.log.dir
1.15-2.4 int state.backend.rocksdb.log.file-num
1.15-2.4 (DEBUG_LEVEL,INFO_LEVEL,WARN_LEVEL,ERROR_LEVEL,FATAL_LEVEL,HEADER_LEVEL,NUM_INFO_LOG_LEVELS) state.backend.rocksdb.log.level
1.15-2.4 size state.backend.rocksdb.log.max-file-size
1.20-2.4 int state.backend.rocksdb.manual-compaction.max-auto-compactions
1.20-2.4 size state.backend.rocksdb.manual-compaction.max-file-size-to-compact
1.20-2.4 int state.backend.rocksdb.manual-compaction.max-files-to-compact
1.20-2.4 size state.backend.rocksdb.manual-compaction.max-output-file-size
1.20-2.4 int state.backend.rocksdb.manual-compaction.max-parallel-compactions
1.20-2.4 int state.backend.rocksdb.manual-compaction.min-files-to-compact
1.20-2.4 duration state.backend.rocksdb.manual-compaction.min-interval
1.15-2.4 size state.backend.rocksdb.memory.fixed-per-slot
1.17-2.4 size state.backend.rocksdb.memory.fixed-per-tm
1.15-2.4 number state.backend.rocksdb.memory.high-prio-pool-ratio
1.15-2.4 flag state.backend.rocksdb.memory.managed
1.15-2.4 flag state.backend.rocksdb.memory.partitioned-index-filters
1.15-2.4 number state.backend.rocksdb.memory.write-buffer-ratio
1.15-2.4 flag state.backend.rocksdb.metrics.actual-delayed-write-rate
1.15-2.4 flag state.backend.rocksdb.metrics.background-errors
1.15-2.4 flag state.backend.rocksdb.metrics.block-cache-capacity
1.16-2.4 flag state.backend.rocksdb.metrics.block-cache-hit
1.16-2.4 flag state.backend.rocksdb.metrics.block-cache-miss
1.15-2.4 flag state.backend.rocksdb.metrics.block-cache-pinned-usage
1.15-2.4 flag state.backend.rocksdb.metrics.block-cache-usage
1.20-2.4 flag state.backend.rocksdb.metrics.bloom-filter-full-positive
1.20-2.4 flag state.backend.rocksdb.metrics.bloom-filter-full-true-positive
1.20-2.4 flag state.backend.rocksdb.metrics.bloom-filter-useful
1.16-2.4 flag state.backend.rocksdb.metrics.bytes-read
1.16-2.4 flag state.backend.rocksdb.metrics.bytes-written
1.15-2.4 flag state.backend.rocksdb.metrics.column-family-as-variable
1.15-2.4 flag state.backend.rocksdb.metrics.compaction-pending
1.16-2.4 flag state.backend.rocksdb.metrics.compaction-read-bytes
1.16-2.4 flag state.backend.rocksdb.metrics.compaction-write-bytes
1.15-2.4 flag state.backend.rocksdb.metrics.cur-size-active-mem-table
1.15-2.4 flag state.backend.rocksdb.metrics.cur-size-all-mem-tables
1.15-2.4 flag state.backend.rocksdb.metrics.estimate-live-data-size
1.15-2.4 flag state.backend.rocksdb.metrics.estimate-num-keys
1.15-2.4 flag state.backend.rocksdb.metrics.estimate-pending-compaction-bytes
1.15-2.4 flag state.backend.rocksdb.metrics.estimate-table-readers-mem
1.15-2.4 flag state.backend.rocksdb.metrics.is-write-stopped
1.16-2.4 flag state.backend.rocksdb.metrics.iter-bytes-read
1.15-2.4 flag state.backend.rocksdb.metrics.live-sst-files-size
1.15-2.4 flag state.backend.rocksdb.metrics.mem-table-flush-pending
1.15-2.4 flag state.backend.rocksdb.metrics.num-deletes-active-mem-table
1.15-2.4 flag state.backend.rocksdb.metrics.num-deletes-imm-mem-tables
1.15-2.4 flag state.backend.rocksdb.metrics.num-entries-active-mem-table
1.15-2.4 flag state.backend.rocksdb.metrics.num-entries-imm-mem-tables
1.20-2.4 flag state.backend.rocksdb.metrics.num-files-at-level
1.15-2.4 flag state.backend.rocksdb.metrics.num-immutable-mem-table
1.15-2.4 flag state.backend.rocksdb.metrics.num-live-versions
1.15-2.4 flag state.backend.rocksdb.metrics.num-running-compactions
1.15-2.4 flag state.backend.rocksdb.metrics.num-running-flushes
1.15-2.4 flag state.backend.rocksdb.metrics.num-snapshots
1.15-2.4 flag state.backend.rocksdb.metrics.size-all-mem-tables
1.16-2.4 flag state.backend.rocksdb.metrics.stall-micros
1.15-2.4 flag state.backend.rocksdb.metrics.total-sst-files-size
1.15-2.4 text state.backend.rocksdb.options-factory
1.15-2.4 text state.backend.rocksdb.predefined-options
1.20-2.4 flag state.backend.rocksdb.rescaling.use-delete-files-in-range
1.16-2.4 number state.backend.rocksdb.restore-overlap-fraction-threshold
1.15-2.4 int state.backend.rocksdb.thread.num
1.19-2.4 int state.backend.rocksdb.timer-service.cache-size
1.15-2.4 (HEAP,ROCKSDB) state.backend.rocksdb.timer-service.factory
1.15-2.4 flag state.backend.rocksdb.use-bloom-filter
1.20-2.4 flag state.backend.rocksdb.use-ingest-db-restore-mode
1.15-2.4 size state.backend.rocksdb.write-batch-size
1.15-2.4 int state.backend.rocksdb.writebuffer.count
1.15-2.4 int state.backend.rocksdb.writebuffer.number-to-merge
1.15-2.4 size state.backend.rocksdb.writebuffer.size
1.17-2.4 text state.backend.type state.backend | 1.15-1.16 text state.backend
1.20-2.4 text state.changelog.dstl.dfs.base-path dstl.dfs.base-path | 1.18-1.19 text dstl.dfs.base-path
1.20-2.4 duration state.changelog.dstl.dfs.batch.persist-delay dstl.dfs.batch.persist-delay | 1.18-1.19 duration dstl.dfs.batch.persist-delay
1.20-2.4 size state.changelog.dstl.dfs.batch.persist-size-threshold dstl.dfs.batch.persist-size-threshold | 1.18-1.19 size dstl.dfs.batch.persist-size-threshold
1.20-2.4 flag state.changelog.dstl.dfs.compression.enabled dstl.dfs.compression.enabled | 1.18-1.19 flag dstl.dfs.compression.enabled
1.20-2.4 int state.changelog.dstl.dfs.discard.num-threads dstl.dfs.discard.num-threads | 1.18-1.19 int dstl.dfs.discard.num-threads
1.20-2.4 duration state.changelog.dstl.dfs.download.local-cache.idle-timeout-ms dstl.dfs.download.local-cache.idle-timeout-ms | 1.18-1.19 duration dstl.dfs.download.local-cache.idle-timeout-ms
1.20-2.4 size state.changelog.dstl.dfs.preemptive-persist-threshold dstl.dfs.preemptive-persist-threshold | 1.18-1.19 size dstl.dfs.preemptive-persist-threshold
1.20-2.4 size state.changelog.dstl.dfs.upload.buffer-size dstl.dfs.upload.buffer-size | 1.18-1.19 size dstl.dfs.upload.buffer-size
1.20-2.4 int state.changelog.dstl.dfs.upload.max-attempts dstl.dfs.upload.max-attempts | 1.18-1.19 int dstl.dfs.upload.max-attempts
1.20-2.4 size state.changelog.dstl.dfs.upload.max-in-flight dstl.dfs.upload.max-in-flight | 1.18-1.19 size dstl.dfs.upload.max-in-flight
1.20-2.4 duration state.changelog.dstl.dfs.upload.next-attempt-delay dstl.dfs.upload.next-attempt-delay | 1.18-1.19 duration dstl.dfs.upload.next-attempt-delay
1.20-2.4 int state.changelog.dstl.dfs.upload.num-threads dstl.dfs.upload.num-threads | 1.18-1.19 int dstl.dfs.upload.num-threads
1.20-2.4 text state.changelog.dstl.dfs.upload.retry-policy dstl.dfs.upload.retry-policy | 1.18-1.19 text dstl.dfs.upload.retry-policy
1.20-2.4 duration state.changelog.dstl.dfs.upload.timeout dstl.dfs.upload.timeout | 1.18-1.19 duration dstl.dfs.upload.timeout
1.20-2.4 flag state.changelog.enabled state.backend.changelog.enabled | 1.15-1.19 flag state.backend.changelog.enabled
1.20-2.4 int state.changelog.max-failures-allowed state.backend.changelog.max-failures-allowed | 1.15-1.19 int state.backend.changelog.max-failures-allowed
1.20-2.4 flag state.changelog.periodic-materialize.enabled state.backend.changelog.periodic-materialize.enabled | 1.19-1.19 flag state.backend.changelog.periodic-materialize.enabled
1.20-2.4 duration state.changelog.periodic-materialize.interval state.backend.changelog.periodic-materialize.interval | 1.15-1.19 duration state.backend.changelog.periodic-materialize.interval
1.20-2.4 text state.changelog.storage state.backend.changelog.storage | 1.15-1.19 text state.backend.changelog.storage
1.20-2.4 int state.latency-track.history-size state.backend.latency-track.history-size | 1.15-1.19 int state.backend.latency-track.history-size
1.20-2.4 flag state.latency-track.keyed-state-enabled state.backend.latency-track.keyed-state-enabled | 1.15-1.19 flag state.backend.latency-track.keyed-state-enabled
1.20-2.4 int state.latency-track.sample-interval state.backend.latency-track.sample-interval | 1.15-1.19 int state.backend.latency-track.sample-interval
1.20-2.4 flag state.latency-track.state-name-as-variable state.backend.latency-track.state-name-as-variable | 1.15-1.19 flag state.backend.latency-track.state-name-as-variable
2.1-2.4 int state.size-track.history-size
2.1-2.4 flag state.size-track.keyed-state-enabled
2.1-2.4 int state.size-track.sample-interval
2.1-2.4 flag state.size-track.state-name-as-variable
1.15-2.4 text table.builtin-catalog-name
1.15-2.4 text table.builtin-database-name
1.18-2.4 text[] table.catalog-modification.listeners
1.19-2.4 (EXCLUDE_ALIASED_VIRTUAL_METADATA_COLUMNS,EXCLUDE_DEFAULT_VIRTUAL_METADATA_COLUMNS)[] table.column-expansion-strategy
1.18-2.4 int table.display.max-column-width
1.15-2.4 flag table.dml-sync
1.15-2.4 flag table.dynamic-table-options.enabled
1.15-2.4 int table.exec.async-lookup.buffer-capacity
2.1-2.4 flag table.exec.async-lookup.key-ordered-enabled
1.16-2.4 (ORDERED,ALLOW_UNORDERED) table.exec.async-lookup.output-mode
1.15-2.4 duration table.exec.async-lookup.timeout
2.1-2.4 int table.exec.async-ml-predict.max-concurrent-operations
2.1-2.4 (ORDERED,ALLOW_UNORDERED) table.exec.async-ml-predict.output-mode
2.1-2.4 duration table.exec.async-ml-predict.timeout
1.19-2.4 int table.exec.async-scalar.max-attempts
2.2-2.4 int table.exec.async-scalar.max-concurrent-operations table.exec.async-scalar.buffer-capacity | 1.19-2.1 int table.exec.async-scalar.buffer-capacity
1.19-2.4 duration table.exec.async-scalar.retry-delay
1.19-2.4 (NO_RETRY,FIXED_DELAY) table.exec.async-scalar.retry-strategy
1.19-2.4 duration table.exec.async-scalar.timeout
2.0-2.4 flag table.exec.async-state.enabled
2.2-2.4 int table.exec.async-table.max-concurrent-operations
2.2-2.4 int table.exec.async-table.max-retries
2.2-2.4 duration table.exec.async-table.retry-delay
2.2-2.4 (NO_RETRY,FIXED_DELAY) table.exec.async-table.retry-strategy
2.2-2.4 duration table.exec.async-table.timeout
2.2-2.4 int table.exec.async-vector-search.max-concurrent-operations
2.2-2.4 (ORDERED,ALLOW_UNORDERED) table.exec.async-vector-search.output-mode
2.2-2.4 duration table.exec.async-vector-search.timeout
2.0-2.4 flag table.exec.deduplicate.insert-update-after-sensitive-enabled | 1.15-1.20 flag table.exec.deduplicate.insert-update-after-sensitive-enabled table.exec.deduplicate.insert-and-updateafter-sensitive.enabled
2.0-2.4 flag table.exec.deduplicate.mini-batch.compact-changes-enabled | 1.15-1.20 flag table.exec.deduplicate.mini-batch.compact-changes-enabled table.exec.deduplicate.mini-batch.compact-changes.enabled
2.2-2.4 flag table.exec.delta-join.cache-enabled
2.2-2.4 long table.exec.delta-join.left.cache-size
2.2-2.4 long table.exec.delta-join.right.cache-size
1.15-2.4 text table.exec.disabled-operators
1.16-2.4 size table.exec.dynamic-filtering.threshold
1.15-2.4 duration table.exec.emit.allow-lateness
1.15-2.4 duration table.exec.emit.early-fire.delay
1.15-2.4 flag table.exec.emit.early-fire.enabled
1.15-2.4 duration table.exec.emit.late-fire.delay
1.15-2.4 flag table.exec.emit.late-fire.enabled
1.18-2.4 duration table.exec.interval-join.min-cleanup-interval
1.15-2.4 (ENABLED,DISABLED) table.exec.legacy-cast-behaviour
1.15-1.20 flag table.exec.legacy-transformation-uids
1.17-2.4 number table.exec.local-hash-agg.adaptive.distinct-value-rate-threshold
1.17-2.4 flag table.exec.local-hash-agg.adaptive.enabled
1.17-2.4 long table.exec.local-hash-agg.adaptive.sampling-threshold
1.15-2.4 duration table.exec.mini-batch.allow-latency
1.15-2.4 flag table.exec.mini-batch.enabled
1.15-2.4 long table.exec.mini-batch.size
1.18-2.4 flag table.exec.operator-fusion-codegen.enabled
1.15-1.20 flag table.exec.range-sort.enabled
2.0-2.4 long table.exec.rank.topn-cache-size | 1.15-1.20 long table.exec.rank.topn-cache-size table.exec.topn-cache-size
1.15-2.4 int table.exec.resource.default-parallelism
1.15-2.4 size table.exec.resource.external-buffer-memory
1.15-2.4 size table.exec.resource.hash-agg.memory
1.15-2.4 size table.exec.resource.hash-join.memory
1.15-2.4 size table.exec.resource.sort.memory
1.15-1.20 text table.exec.shuffle-mode
1.15-2.4 flag table.exec.simplify-operator-name-enabled
1.15-2.4 (NONE,AUTO,FORCE) table.exec.sink.keyed-shuffle
2.1-2.4 (IGNORE,ROWS,ROWS_AND_COLLECTIONS) table.exec.sink.nested-constraint-enforcer
1.15-2.4 (ERROR,DROP) table.exec.sink.not-null-enforcer
2.3-2.4 flag table.exec.sink.require-on-conflict
1.18-2.4 (ENABLED,DISABLED) table.exec.sink.rowtime-inserter
2.1-2.4 (IGNORE,TRIM_PAD,ERROR) table.exec.sink.type-length-enforcer | 1.15-2.0 (IGNORE,TRIM_PAD) table.exec.sink.type-length-enforcer
1.15-2.4 (NONE,AUTO,FORCE) table.exec.sink.upsert-materialize
2.2-2.4 long table.exec.sink.upsert-materialize-strategy.adaptive.threshold.high
2.2-2.4 long table.exec.sink.upsert-materialize-strategy.adaptive.threshold.low
2.2-2.4 (LEGACY,MAP,VALUE,ADAPTIVE) table.exec.sink.upsert-materialize-strategy.type
1.15-2.4 flag table.exec.sort.async-merge-enabled
1.15-2.4 int table.exec.sort.default-limit
1.15-2.4 int table.exec.sort.max-num-file-handles
1.15-2.4 flag table.exec.source.cdc-events-duplicate
1.15-2.4 duration table.exec.source.idle-timeout
1.15-2.4 size table.exec.spill-compression.block-size
1.15-2.4 flag table.exec.spill-compression.enabled
1.15-2.4 duration table.exec.state.ttl
1.16-2.4 text table.exec.uid.format
1.15-2.4 (PLAN_ONLY,ALWAYS,DISABLED) table.exec.uid.generation
2.1-2.4 int table.exec.unbounded-over.version
1.15-2.4 int table.exec.window-agg.buffer-size-limit
1.15-2.4 int table.generated-code.max-length
1.15-2.4 int table.generated-code.max-members
2.2-2.4 flag table.legacy-nested-row-nullability
1.15-2.4 text table.local-time-zone
2.0-2.4 (auto,runtime_only,none) table.optimizer.adaptive-broadcast-join.strategy
1.20-2.4 (AUTO,ONE_PHASE,TWO_PHASE) table.optimizer.agg-phase-strategy | 1.15-1.19 text table.optimizer.agg-phase-strategy
1.17-2.4 int table.optimizer.bushy-join-reorder-threshold
1.16-1.20 int table.optimizer.cnf-nodes-limit
2.1-2.4 (AUTO,FORCE,NONE) table.optimizer.delta-join.strategy
1.15-2.4 int table.optimizer.distinct-agg.split.bucket-num
1.15-2.4 flag table.optimizer.distinct-agg.split.enabled
1.16-2.4 flag table.optimizer.dynamic-filtering.enabled
1.15-2.4 flag table.optimizer.incremental-agg-enabled
1.15-2.4 flag table.optimizer.join-reorder-enabled
1.15-2.4 long table.optimizer.join.broadcast-threshold
1.15-1.20 long table.optimizer.join.null-filter-threshold
2.1-2.4 flag table.optimizer.multi-join.enabled
1.15-2.4 flag table.optimizer.multiple-input-enabled
1.16-2.4 (TRY_RESOLVE,IGNORE) table.optimizer.non-deterministic-update.strategy
2.1-2.4 int table.optimizer.ptf.max-tables
1.15-2.4 flag table.optimizer.reuse-optimize-block-with-digest-enabled
2.1-2.4 flag table.optimizer.reuse-sink-enabled
1.15-2.4 flag table.optimizer.reuse-source-enabled
1.15-2.4 flag table.optimizer.reuse-sub-plan-enabled
1.15-1.20 long table.optimizer.rows-per-local-agg
1.18-2.4 flag table.optimizer.runtime-filter.enabled
1.18-2.4 size table.optimizer.runtime-filter.max-build-data-size
1.18-2.4 number table.optimizer.runtime-filter.min-filter-ratio
1.18-2.4 size table.optimizer.runtime-filter.min-probe-data-size
1.15-1.20 number table.optimizer.semi-anti-join.build-distinct.ndv-ratio
1.15-1.20 flag table.optimizer.shuffle-by-partial-key-enabled
2.0-2.4 number table.optimizer.skewed-join-optimization.skewed-factor
2.0-2.4 size table.optimizer.skewed-join-optimization.skewed-threshold
2.0-2.4 (auto,forced,none) table.optimizer.skewed-join-optimization.strategy
1.15-1.20 flag table.optimizer.smj.remove-sort-enabled
1.15-1.20 flag table.optimizer.source.aggregate-pushdown-enabled
1.15-1.20 flag table.optimizer.source.predicate-pushdown-enabled
1.16-2.4 flag table.optimizer.source.report-statistics-enabled
2.0-2.4 flag table.optimizer.sql2rel.project-merge.enabled | 1.18-1.20 flag table.optimizer.sql2rel.project-merge.enabled table.optimizer.sql-to-rel.project.merge.enabled
1.15-2.4 flag table.optimizer.union-all-as-breakpoint-enabled
1.15-2.4 (ALL,SCHEMA,IDENTIFIER) table.plan.compile.catalog-objects
1.15-2.4 flag table.plan.force-recompile
1.15-2.4 (ALL,ALL_ENFORCED,IDENTIFIER) table.plan.restore.catalog-objects
1.16-2.4 text table.resources.download-dir
1.18-2.4 flag table.rtas-ctas.atomicity-enabled
1.15-2.4 text table.sql-dialect
1.20-2.4 duration task.cancellation.interval task.cancellation-interval | 1.15-1.19 long task.cancellation.interval task.cancellation-interval
1.20-2.4 duration task.cancellation.timeout | 1.15-1.19 long task.cancellation.timeout
1.20-2.4 duration task.cancellation.timers.timeout timerservice.exceptional.shutdown.timeout | 1.15-1.19 long task.cancellation.timers.timeout timerservice.exceptional.shutdown.timeout
1.15-2.4 text taskmanager.bind-host
1.19-2.4 int taskmanager.collect-sink.port
1.15-2.4 number taskmanager.cpu.cores
1.19-2.4 text taskmanager.data.bind-port | 1.15-1.18 int taskmanager.data.bind-port
1.15-2.4 int taskmanager.data.port
1.15-2.4 flag taskmanager.data.ssl.enabled
1.15-2.4 flag taskmanager.debug.memory.log taskmanager.debug.memory.startLogThread
1.20-2.4 duration taskmanager.debug.memory.log-interval taskmanager.debug.memory.logIntervalMs | 1.15-1.19 long taskmanager.debug.memory.log-interval taskmanager.debug.memory.logIntervalMs
1.15-1.20 flag taskmanager.exit-on-fatal-akka-error
1.15-1.20 int taskmanager.heap.mb
1.15-1.20 size taskmanager.heap.size
1.15-2.4 text taskmanager.host
1.15-2.4 flag taskmanager.jvm-exit-on-oom
2.2-2.4 (NONE,SLOTS,MIN_RESOURCES,TASKS) taskmanager.load-balance.mode | 2.1-2.1 (NONE,SLOTS,MIN_RESOURCES) taskmanager.load-balance.mode | 1.19-2.0 (NONE,SLOTS) taskmanager.load-balance.mode
1.19-2.4 text taskmanager.log.path
1.15-2.4 size taskmanager.memory.flink.size
1.15-2.4 size taskmanager.memory.framework.heap.size
1.15-2.4 size taskmanager.memory.framework.off-heap.batch-shuffle.size
1.15-2.4 size taskmanager.memory.framework.off-heap.size
1.15-2.4 size taskmanager.memory.jvm-metaspace.size
1.15-2.4 number taskmanager.memory.jvm-overhead.fraction
1.15-2.4 size taskmanager.memory.jvm-overhead.max
1.15-2.4 size taskmanager.memory.jvm-overhead.min
1.15-2.4 map taskmanager.memory.managed.consumer-weights
1.15-2.4 number taskmanager.memory.managed.fraction
1.15-2.4 size taskmanager.memory.managed.size taskmanager.memory.size
1.15-2.4 size taskmanager.memory.min-segment-size
1.15-2.4 number taskmanager.memory.network.fraction taskmanager.network.memory.fraction
1.15-2.4 size taskmanager.memory.network.max taskmanager.network.memory.max
1.15-2.4 size taskmanager.memory.network.min taskmanager.network.memory.min
1.15-2.4 size taskmanager.memory.process.size
1.15-2.4 size taskmanager.memory.segment-size
2.0-2.4 size taskmanager.memory.starting-segment-size
1.15-2.4 size taskmanager.memory.task.heap.size
1.15-2.4 size taskmanager.memory.task.off-heap.size
2.3-2.4 flag taskmanager.network.adaptive-partitioner.enabled
2.3-2.4 int taskmanager.network.adaptive-partitioner.max-traverse-size
1.16-1.20 flag taskmanager.network.batch-shuffle.compression.enabled taskmanager.network.blocking-shuffle.compression.enabled | 1.15-1.15 flag taskmanager.network.blocking-shuffle.compression.enabled
1.15-2.4 text taskmanager.network.bind-policy
1.15-1.20 text taskmanager.network.blocking-shuffle.type
1.20-2.4 (NONE,LZ4,LZO,ZSTD) taskmanager.network.compression.codec | 1.15-1.19 text taskmanager.network.compression.codec
1.15-2.4 flag taskmanager.network.detailed-metrics
1.18-1.20 flag taskmanager.network.hybrid-shuffle.enable-new-mode
1.20-2.4 text taskmanager.network.hybrid-shuffle.external-remote-tier-factory.class
1.17-1.20 long taskmanager.network.hybrid-shuffle.num-retained-in-memory-regions-max
1.18-2.4 text taskmanager.network.hybrid-shuffle.remote.path
1.18-1.20 int taskmanager.network.hybrid-shuffle.spill-index-region-group-size taskmanager.network.hybrid-shuffle.spill-index-segment-size | 1.17-1.17 int taskmanager.network.hybrid-shuffle.spill-index-segment-size
1.15-1.20 int taskmanager.network.max-num-tcp-connections
1.15-2.4 flag taskmanager.network.memory.buffer-debloat.enabled
1.15-2.4 duration taskmanager.network.memory.buffer-debloat.period
1.15-2.4 int taskmanager.network.memory.buffer-debloat.samples
1.15-2.4 duration taskmanager.network.memory.buffer-debloat.target
1.15-2.4 int taskmanager.network.memory.buffer-debloat.threshold-percentages
1.15-1.20 int taskmanager.network.memory.buffers-per-channel
1.20-2.4 duration taskmanager.network.memory.buffers-request-timeout taskmanager.network.memory.exclusive-buffers-request-timeout-ms | 1.15-1.19 long taskmanager.network.memory.exclusive-buffers-request-timeout-ms
1.15-1.20 int taskmanager.network.memory.floating-buffers-per-gate
1.15-1.20 int taskmanager.network.memory.max-buffers-per-channel
1.16-1.20 int taskmanager.network.memory.max-overdraft-buffers-per-gate
1.17-2.4 int taskmanager.network.memory.read-buffer.required-per-gate.max
1.15-2.4 int taskmanager.network.netty.client.connectTimeoutSec taskmanager.net.client.connectTimeoutSec
1.15-1.20 int taskmanager.network.netty.client.numThreads taskmanager.net.client.numThreads
1.18-2.4 int taskmanager.network.netty.client.tcp.keepCount
1.18-2.4 int taskmanager.network.netty.client.tcp.keepIdleSec
1.18-2.4 int taskmanager.network.netty.client.tcp.keepIntervalSec
1.15-1.20 int taskmanager.network.netty.num-arenas taskmanager.net.num-arenas
1.15-1.20 int taskmanager.network.netty.sendReceiveBufferSize taskmanager.net.sendReceiveBufferSize
1.15-1.20 int taskmanager.network.netty.server.backlog taskmanager.net.server.backlog
1.15-1.20 int taskmanager.network.netty.server.numThreads taskmanager.net.server.numThreads
1.15-1.20 text taskmanager.network.netty.transport taskmanager.net.transport
1.15-1.20 int taskmanager.network.numberOfBuffers
1.19-2.4 duration taskmanager.network.partition-request-timeout
1.15-2.4 int taskmanager.network.request-backoff.initial taskmanager.net.request-backoff.initial
1.15-2.4 int taskmanager.network.request-backoff.max taskmanager.net.request-backoff.max
1.15-2.4 int taskmanager.network.retries
1.15-2.4 int taskmanager.network.sort-shuffle.min-buffers
1.15-1.20 int taskmanager.network.sort-shuffle.min-parallelism
1.15-2.4 flag taskmanager.network.tcp-connection.enable-reuse-across-jobs
1.15-2.4 int taskmanager.numberOfTaskSlots
1.15-1.20 duration taskmanager.registration.initial-backoff taskmanager.initial-registration-pause
1.15-1.20 duration taskmanager.registration.max-backoff taskmanager.max-registration-pause
1.15-1.20 duration taskmanager.registration.refused-backoff taskmanager.refused-registration-pause
1.15-2.4 duration taskmanager.registration.timeout taskmanager.maxRegistrationDuration
1.15-2.4 text taskmanager.resource-id
1.15-2.4 int taskmanager.rpc.bind-port
1.15-2.4 text taskmanager.rpc.port
1.19-2.4 duration taskmanager.runtime.fs-timeout taskmanager.runtime.fs_timeout
1.15-2.4 flag taskmanager.runtime.hashjoin-bloom-filters
1.15-2.4 flag taskmanager.runtime.large-record-handler
1.15-2.4 int taskmanager.runtime.max-fan
1.15-2.4 number taskmanager.runtime.sort-spilling-threshold
1.15-2.4 duration taskmanager.slot.timeout
1.19-2.4 size taskmanager.system-out.log.cache-upper-size
1.19-2.4 flag taskmanager.system-out.log.thread-name.enabled
1.19-2.4 (DEFAULT,LOG,IGNORE) taskmanager.system-out.mode
2.2-2.4 (SPAN_PER_CHECKPOINT,SPAN_PER_CHECKPOINT_WITH_TASKS,CHILDREN_SPANS_PER_TASK,CHILDREN_SPANS_PER_SUBTASK) traces.checkpoint.span-detail-level
1.20-2.1 flag traces.report-events-as-spans
1.19-2.4 text traces.reporters
1.19-2.4 text[] user.artifacts.artifact-list
1.19-2.4 text user.artifacts.base-dir
1.19-2.4 map user.artifacts.http-headers
1.19-2.4 flag user.artifacts.raw-http-enabled
1.15-2.4 text web.access-control-allow-origin jobmanager.web.access-control-allow-origin
2.3-2.4 int web.adaptive-scheduler.rescale-history.size
1.15-1.20 int web.backpressure.cleanup-interval jobmanager.web.backpressure.cleanup-interval
1.15-1.20 int web.backpressure.delay-between-samples jobmanager.web.backpressure.delay-between-samples
1.15-1.20 int web.backpressure.num-samples jobmanager.web.backpressure.num-samples
1.15-1.20 int web.backpressure.refresh-interval jobmanager.web.backpressure.refresh-interval
1.15-2.4 flag web.cancel.enable
1.15-2.4 int web.checkpoints.history jobmanager.web.checkpoints.history
1.15-2.4 int web.exception-history-size
1.15-2.4 int web.history jobmanager.web.history
1.15-2.4 text web.log.path jobmanager.web.log.path
1.20-2.4 duration web.refresh-interval jobmanager.web.refresh-interval | 1.15-1.19 long web.refresh-interval jobmanager.web.refresh-interval
1.18-2.4 flag web.rescale.enable
1.15-1.20 flag web.ssl.enabled jobmanager.web.ssl.enabled
1.15-2.4 flag web.submit.enable jobmanager.web.submit.enable
1.20-2.4 duration web.timeout | 1.15-1.19 long web.timeout
1.15-2.4 text web.tmpdir jobmanager.web.tmpdir
1.15-2.4 text web.upload.dir jobmanager.web.upload.dir
1.15-2.4 flag zookeeper.sasl.disable
1.15-2.4 text zookeeper.sasl.login-context-name
1.15-2.4 text zookeeper.sasl.service-name`;
