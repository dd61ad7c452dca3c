// The ways in which manifests are written in the field, each from the text to the rendered objects.
import { expect } from 'chai';
import { command } from './support/commands.js';

const HEAD = 'apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nmetadata: {name: orders}\nspec:\n';
const FIELDS = {
  image: 'flink:1.20',
  flinkVersion: 'v1_20',
  serviceAccount: 'runner',
  jobManager: '{resource: {memory: 2g, cpu: 1}}',
  taskManager: '{resource: {memory: 2g, cpu: 1}}',
  job: '{jarURI: "local:///opt/app.jar", parallelism: 2, upgradeMode: stateless}',
};
const manifest = (fields) =>
  HEAD +
  Object.entries({ ...FIELDS, ...fields })
    .map(([name, text]) => (text ? `  ${name}: ${text}\n` : ''))
    .join('');
const block = (lines) => lines.map((line) => `\n    ${line}`).join('');
const config = (...lines) => ({ flinkConfiguration: block(lines) });
const job = (text) => ({ job: `{jarURI: "local:///opt/app.jar", parallelism: 3, ${text}}` });
const role = (text) => `{resource: {memory: 2g, cpu: 1}, ${text}}`;
const pod = (text) => ({ podTemplate: `{spec: {${text}}}` });
const main = (text) => `containers: [{name: flink-main-container, ${text}}]`;
const DIRECTORIES = ['state.checkpoints.dir: s3a://lake/cp', 'execution.checkpointing.savepoint-dir: gs://lake/sp'];
const HA_DIR = 'high-availability.storageDir: s3://lake/ha';

/** `settings` are those of the rendered Flink configuration, `pod` is the JobManager's, and `text` is all the output. */
// prettier-ignore
const forms: [form: string, fields: object, expected: { settings?; pod?; text?: RegExp; warns?: RegExp; fails?: RegExp }][] = [
  ['quoted numbers and booleans', config('taskmanager.numberOfTaskSlots: "3"', "state.backend.local-recovery: 'true'"), { settings: { 'taskmanager.numberOfTaskSlots': '3', 'state.backend.local-recovery': 'true' } }],
  ['unquoted numbers and booleans', config('heartbeat.interval: 15000', 'pipeline.object-reuse: true'), { settings: { 'heartbeat.interval': '15000', 'pipeline.object-reuse': 'true' } }],
  ['durations', config('execution.checkpointing.timeout: 4 min', 'execution.checkpointing.interval: "20000"', 'kubernetes.operator.periodic.savepoint.interval: 0ms'), { settings: { 'execution.checkpointing.timeout': '4 min', 'execution.checkpointing.interval': '20000' } }],
  ['old and new names on Flink 2.0', { ...config(...DIRECTORIES), flinkVersion: 'v2_0' }, { settings: { 'state.checkpoints.dir': 's3a://lake/cp', 'execution.checkpointing.savepoint-dir': 'gs://lake/sp' } }],
  ['HA by its short name', config('high-availability.type: kubernetes', HA_DIR), { settings: { 'high-availability.cluster-id': 'orders' } }],
  ['HA by its factory', config('high-availability: org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory', HA_DIR), { settings: { 'high-availability.cluster-id': 'orders' } }],
  ['a key that is also a prefix', config('state.backend: hashmap', 'state.backend.incremental: "false"'), { settings: { 'state.backend': 'hashmap', 'state.backend.incremental': 'false' } }],
  ['packed lists and maps', config('classloader.parent-first-patterns.additional: "com.acme;io.grpc"', 'kubernetes.secrets: "tls:/etc/tls,db:/etc/db"'), { settings: { 'classloader.parent-first-patterns.additional': 'com.acme;io.grpc' }, text: /"mountPath": "\/etc\/db"/ }],
  ['folded JVM options', config('env.java.opts.all: >-', '  -Dregion=north', '  --add-opens=java.base/java.math=ALL-UNNAMED'), { text: /-Dregion=north --add-opens=java.base\/java.math=ALL-UNNAMED/ }],
  ['the autoscaler under both prefixes', config('kubernetes.operator.job.autoscaler.enabled: "true"', 'job.autoscaler.enabled: "true"'), { warns: /no autoscaler[^]*no autoscaler/ }],
  ['logger keys and invented ones', config('log4j.logger.com.acme.Parser: TRACE', 'acme.feature-x: "on"'), { settings: { 'log4j.logger.com.acme.Parser': 'TRACE', 'acme.feature-x': 'on' } }],
  ['credentials in clear text', config('s3.secret-key: not-a-real-secret'), { settings: { 's3.secret-key': 'not-a-real-secret' } }],
  ['an entropy marker', config('s3.entropy.key: _rnd_', 'state.checkpoints.dir: s3://lake/_rnd_/cp'), { settings: { 's3.entropy.key': '_rnd_', 'state.checkpoints.dir': 's3://lake/_rnd_/cp' } }],
  ['state in the pod', { ...config('state.savepoints.dir: file:///tmp/sp', 'state.checkpoints.dir: file:///tmp/cp'), ...job('upgradeMode: savepoint') }, { warns: /state\.savepoints\.dir: is inside the pod/ }],
  ['TLS with client authentication', config('security.ssl.rest.enabled: "true"', 'security.ssl.rest.authentication-enabled: "true"'), { settings: { 'security.ssl.rest.authentication-enabled': 'true' } }],
  ['a quoted version', { flinkVersion: '"v1_19"' }, { settings: { '$internal.flink.version': 'v1_19' } }],
  ['a version that is too old', { flinkVersion: 'v1_13' }, { fails: /:6: error: .*v1_13 is not supported/ }],
  ['an image by digest and port', { image: `registry.example:5443/etl/orders@sha256:${'a'.repeat(64)}`, imagePullPolicy: 'Always' }, { text: /"image": "registry.example:5443\/etl\/orders@sha256:a{64}"[^]*"imagePullPolicy": "Always"/ }],
  ['an image with no tag', { image: 'orders' }, { text: /"image": "orders"/ }],
  ["Kubernetes' units and a fraction of a CPU", { taskManager: '{resource: {memory: 1536Mi, cpu: 0.25}}' }, { settings: { 'kubernetes.taskmanager.cpu.amount': '0.25' }, text: /taskmanager.memory.process.size: '?1536 ?m/ }],
  ['memory given twice', config('jobmanager.memory.process.size: 1g'), { warns: /process\.size: is overridden/ }],
  ['replicas against parallelism', { taskManager: role('replicas: 4'), ...job('') }, { settings: { 'parallelism.default': '4' }, warns: /job\.parallelism: is overridden/ }],
  ['a standalone session cluster', { job: '', mode: 'standalone', taskManager: role('replicas: 3') }, { text: /"name": "orders-taskmanager"[^]*"replicas": 3/ }],
  ['reactive mode', { mode: 'standalone', ...config('scheduler-mode: reactive') }, { settings: { 'scheduler-mode': 'reactive' } }],
  ['no state, class or mode', { ...job(''), ...config(...DIRECTORIES) }, { warns: /upgradeMode: is omitted/ }],
  ['savepoint mode with no HA or interval', { ...job('upgradeMode: savepoint'), ...config(...DIRECTORIES) }, { settings: { 'high-availability.type': 'kubernetes' } }],
  ['PyFlink', job('entryClass: org.apache.flink.client.python.PythonDriver, args: ["-py", "/srv/clicks.py"]'), { settings: { '$internal.application.main': 'org.apache.flink.client.python.PythonDriver' }, text: /-py.{1,6}\/srv\/clicks.py/ }],
  ['SQL as an argument', job(`args: ["CREATE TABLE t (\`p\` STRING) WITH ('connector'='datagen'); SELECT '€' FROM t;"]`), { text: /CREATE TABLE t \(`p` STRING\) WITH \('+connector'+='+datagen'+\); SELECT '+€'+ FROM t;/ }],
  ['a script in a variable, and a revision', { podTemplate: block(['metadata: {annotations: {script-rev: "7"}}', 'spec:', '  containers:', '  - name: flink-main-container', '    env:', '    - name: SQL', '      value: |', '        SELECT 1;', '        SELECT 2;']) }, { text: /"script-rev": "7"[^]*"value": "SELECT 1;\\nSELECT 2;\\n"/ }],
  ['odd arguments', job('args: ["", "--port", "5432", "--db=jdbc:postgresql://db/shop"]'), { text: /--port.{1,6}5432.{1,6}--db=jdbc:postgresql:\/\/db\/shop/ }],
  ['a nonce of zero', { restartNonce: '0' }, { settings: { 'pipeline.name': 'orders' } }],
  ['a template with a kind and a name', { podTemplate: '{apiVersion: v1, kind: Pod, metadata: {name: ignored}, spec: {priorityClassName: high}}' }, { pod: { priorityClassName: 'high' } }],
  ['a template with no containers', pod('imagePullSecrets: [{name: pull}]'), { pod: { imagePullSecrets: [{ name: 'pull' }] } }],
  ['common and TaskManager templates', { ...pod('nodeSelector: {pool: stream}'), taskManager: role('podTemplate: {spec: {nodeSelector: {capacity: spot}}}') }, { pod: { nodeSelector: { pool: 'stream' } }, text: /pool\\": \\"stream.{1,20}capacity\\": \\"spot/ }],
  ['a sidecar alone in one template', { ...pod(main('workingDir: /srv')), taskManager: role('podTemplate: {spec: {containers: [{name: py-worker, image: "worker:1"}]}}') }, { text: /\\"py-worker\\",\\n +\\"image\\": \\"worker:1\\"\\n +\}/ }],
  ['an init container as root', pod('initContainers: [{name: own, image: busybox, command: [chown, "9999", /data], securityContext: {runAsUser: 0}}]'), { pod: { initContainers: [{ name: 'own', image: 'busybox', command: ['chown', '9999', '/data'], securityContext: { runAsUser: 0 } }] } }],
  ['restricted security contexts', pod(`securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, ${main('securityContext: {allowPrivilegeEscalation: false}')}`), { pod: { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } }, text: /"allowPrivilegeEscalation": false/ }],
  ['environment and a metrics port', pod(main('envFrom: [{configMapRef: {name: orders-env}}], env: [{name: ENABLE_BUILT_IN_PLUGINS, value: fs-1.20.2.jar}], ports: [{name: prom, containerPort: 9250}]')), { text: /^(?=[^]*"orders-env")(?=[^]*"fs-1.20.2.jar")(?=[^]*"containerPort": 9250)/ }],
  ['a volume with no source, mounted twice', pod(`volumes: [{name: scratch}], ${main('volumeMounts: [{name: scratch, mountPath: /a}, {name: scratch, mountPath: /b}]')}`), { text: /"mountPath": "\/a"[^]*"mountPath": "\/b"/ }],
  ['the account twice, and an app label', { podTemplate: '{metadata: {labels: {app: mine}}, spec: {serviceAccountName: runner}}' }, { pod: { serviceAccountName: 'runner' }, text: /^(?![^]*"app": "mine")/ }],
  ['an Ingress for a bare host', { ingress: '{template: ui.example}' }, { text: /"host": "ui.example"/ }],
  ['an Ingress with a pattern', { ingress: '{template: "ui.example/{{name}}(/|$)(.*)", className: nginx}' }, { text: /"path": "\/orders\(\/\|\$\)\(\.\*\)"/ }],
  ['a log file', { logConfiguration: block(['log4j-console.properties: |', '  appender.file.fileName = ${sys:log.file} %d']) }, { text: /"appender.file.fileName = \$\{sys:log.file\} %d\\n"/ }],
  ['placeholders', { image: '${APP_IMAGE}', ...pod(main('env: [{name: DB, value: "{{secret:team/db/password}}"}]')) }, { text: /^(?=[^]*"\$\{APP_IMAGE\}")(?=[^]*"\{\{secret:team\/db\/password\}\}")/ }],
  ['one template for both roles', { jobManager: role('podTemplate: &pod {spec: {schedulerName: mine}}'), taskManager: role('podTemplate: *pod') }, { pod: { schedulerName: 'mine' }, text: /schedulerName\\": \\"mine/ }],
];

describe('manifests as people write them', () => {
  for (const [form, fields, { settings, pod, text, warns, fails }] of forms) {
    it(`${fails ? 'refuses' : warns ? 'warns of' : 'renders'} ${form}`, async () => {
      const { code, out, err } = await command(['render', '-', '-o', 'json'], manifest(fields));
      expect(code, err).to.equal(fails ? 1 : 0);
      if (warns ?? fails) expect(err).to.match(warns ?? fails);
      else expect(err).to.not.include('warning');
      if (fails) return expect(out).to.equal('');

      const { items } = JSON.parse(out);
      const { data } = items.find(({ metadata }) => metadata.name === 'flink-config-orders');
      const lines = (data['config.yaml'] ?? data['flink-conf.yaml']).matchAll(/^['"]?(.*?)['"]?: ['"]?(.*?)['"]?$/gm);
      if (settings) expect(Object.fromEntries([...lines].map((line) => line.slice(1)))).to.include(settings);
      if (pod) expect(items[0].spec.template.spec).to.deep.include(pod);
      if (text) expect(out).to.match(text);
    });
  }

  for (const jar of ['https://repo.example/maven2/a/1/a-1.jar', 'http://store.infra:9000/jars/orders.jar']) {
    it(`accepts a session job from ${jar}, among other kinds`, async () => {
      const head = HEAD.replace('FlinkDeployment', 'FlinkSessionJob');
      const sessionJob = `${head}  deploymentName: orders\n  job: {jarURI: "${jar}"}`;
      const allowed = jar.startsWith('http:')
        ? ['--set', 'kubernetes.operator.user.artifacts.allowed-schemes=http']
        : [];
      const { out } = await command(
        ['validate', '-', ...allowed],
        `---\nkind: RoleBinding\n---\n${manifest({ job: '' })}---\n${sessionJob}`,
      );
      expect(out).to.equal('2 resources checked (1 object of other kinds skipped): 0 errors, 0 warnings\n');
    });
  }
});
