import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { build } from 'esbuild';
import { parse, parseAllDocuments, stringify } from 'yaml';
import * as z from 'zod';
import { configMaps, deployments, services } from '../../src/kube/kinds.js';
import { manifestOf, Rig } from '../support/rig.js';
import { command, findingsIn, resourceOf, runPlan } from './support/commands.js';

const deployment = (fields = {}) => resourceOf('FlinkDeployment', manifestOf(fields));
const yamlOf = (...resources) => resources.map((resource) => stringify(resource)).join('---\n');
const sessionJob = (job = {}) =>
  resourceOf('FlinkSessionJob', { metadata: { name: 'clicks' }, spec: { deploymentName: 'orders', job } });

const FAULTY = `apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: orders
spec:
  flinkVersion: v1_20
  parallelism: 2
  jobManager:
    resource: {cpu: "1", memory: 2g}
  taskManager:
    resource: {cpu: 1, memory: 2g}
  job:
    jarUri: local:///opt/job.jar
    upgrademode: savepoint
    args: [--port, 5432]
`;

describe('validate', () => {
  it('passes over a canary as the operator does, and so do render and plan', async () => {
    const canary = resourceOf('FlinkDeployment', {
      metadata: { name: 'a', labels: { 'flink.apache.org/canary': 'true' } },
    });
    const { code, out } = await command(['validate', '-'], yamlOf(canary));
    expect([code, out.includes('canary, which the operator passes over')]).to.eql([0, true]);
    expect(await command(['render', '-'], yamlOf(canary))).to.include({ code: 0, out: '' });
    expect(await runPlan(await Rig.start(), [canary])).to.include({ code: 0 });
  });

  it('does not take a FlinkBlueGreenDeployment for a misspelling', async () => {
    const [finding] = await findingsIn(yamlOf(resourceOf('FlinkBlueGreenDeployment', manifestOf())));
    expect(finding.message).to.include('does not serve');
  });

  it('passes everything in examples/, without a warning', async () => {
    const { code, out } = await command(['validate', '--strict', 'examples']);
    const files = readdirSync('examples', { recursive: true }).filter((name) => name.endsWith('.yaml'));
    const kinds = files.flatMap((name) => readFileSync(`examples/${name}`, 'utf8').match(/^kind: Flink/gm) ?? []);
    expect(out).to.match(new RegExp(`^${kinds.length} resources checked.*: 0 errors, 0 warnings\n$`));
    expect(code).to.equal(0);
  });

  it('reports every problem at once, with its line, field and fix', async () => {
    const { code, out } = await command(['validate', '-'], FAULTY);
    const unknown = 'is not a known field, and would be dropped';
    expect(out.replaceAll(' error: FlinkDeployment/orders:', '').split('\n')).to.include.members([
      '<stdin>:5: spec.serviceAccount: is required. Name the account that the Flink pods run under',
      `<stdin>:7: spec.parallelism: ${unknown}. Move it under spec.job`,
      '<stdin>:9: spec.jobManager.resource.cpu: must be a number. Remove the quotes',
      `<stdin>:13: spec.job.jarUri: ${unknown}. Did you mean jarURI?`,
      `<stdin>:14: spec.job.upgrademode: ${unknown}. Did you mean upgradeMode?`,
      '<stdin>:15: spec.job.args[1]: must be text. Put it in quotes',
    ]);
    expect(code).to.equal(1);
  });

  const template = (spec) => deployment({ podTemplate: { spec } });
  const snapshot = (spec) => resourceOf('FlinkStateSnapshot', { metadata: { generateName: 'now-' }, spec });
  // prettier-ignore
  for (const [what, resources, severity, field, advice] of [
    ['a misspelt kind', [{ ...deployment(), kind: 'FlinkDeploymnet' }], 'error', 'kind', /mean FlinkDeployment/],
    ['a missing kind', [{ ...deployment(), kind: undefined }], 'error', 'kind', /required/],
    ['another version', [{ ...deployment(), apiVersion: 'flink.apache.org/v1' }], 'error', 'apiVersion', /v1beta1/],
    ['a label that is a number', [{ ...deployment(), metadata: { name: 'a', labels: { v: 1 } } }], 'error', 'metadata.labels.v', /quotes/],
    ['a quoted nonce', [deployment({ restartNonce: '3' })], 'error', 'spec.restartNonce', /Remove the quotes/],
    ["a container's misspelt field", [template({ containers: [{ name: 'a', volumeMount: [] }] })], 'error', 'spec.podTemplate.spec.containers[0].volumeMount', /volumeMounts/],
    ["a container's field on the pod", [template({ env: [] })], 'error', 'spec.podTemplate.spec.env', /a container/],
    ['a pod field that may be new', [template({ quantumPlacement: true })], 'warning', 'spec.podTemplate.spec.quantumPlacement', /dropped/],
    ['a resource given twice', [deployment(), deployment()], 'warning', 'metadata.name', /replaces/],
    ['a session job on an application cluster', [sessionJob({ upgradeMode: 'stateless' }), deployment()], 'error', 'spec.deploymentName', /application cluster/],
    ['a snapshot of nothing', [snapshot({ savepoint: {} })], 'error', 'spec.jobReference', /required/],
    ['a spec that is too large', [deployment({ image: 'x'.repeat(500_000) })], 'error', 'spec', /480 KiB/],
  ]) {
    it(`finds ${what}`, async () => {
      const findings = await findingsIn(yamlOf(...resources));
      expect(findings.map((found) => [found.severity, found.field])).to.deep.equal([[severity, field]]);
      expect(`${findings[0].message} ${findings[0].fix}`).to.match(advice);
    });
  }

  it("judges a session job by its cluster's settings only where it has the cluster", async () => {
    const job = sessionJob({ upgradeMode: 'savepoint' });
    const bare = deployment({ job: null, ha: false });
    delete bare.spec.flinkConfiguration;
    expect(await findingsIn(yamlOf(job))).to.deep.equal([]);
    expect((await command(['validate', '-'], yamlOf(job, bare))).out).to.match(
      /error: FlinkSessionJob\/clicks.*savepoint/,
    );
  });

  it('gives the lines of items in a List', async () => {
    const text = stringify({ kind: 'List', items: [deployment(), deployment({ name: 'other', imag: 'x' })] });
    const [{ line, resource }] = await findingsIn(text);
    expect([text.split('\n')[line - 1].trim(), resource]).to.deep.equal(['imag: x', 'FlinkDeployment/other']);
  });

  it("takes the operator's settings, and fails on warnings only when strict", async () => {
    const input = yamlOf(deployment({ ha: null, job: { upgradeMode: 'savepoint' } }));
    const noHa = ['--set', 'high-availability.type=NONE'];
    const codeWith = async (...flags) => (await command(['validate', '-', ...flags], input)).code;
    expect([await codeWith(...noHa), await codeWith('--strict', ...noHa), await codeWith('--strict')]).to.deep.equal([
      0, 1, 0,
    ]);
  });

  it('refuses a namespace that contradicts the manifest', async () => {
    expect(await findingsIn(yamlOf(deployment()), '-n', 'prod')).to.have.nested.property(
      '0.field',
      'metadata.namespace',
    );
  });

  it('uses colour only on a terminal, and lets no control character through', async () => {
    const input = yamlOf(deployment({ '\x1b[2J\nx\x9b': 1 }));
    const outWith = async (options) => (await command(['validate', '-'], input, options)).out;
    expect(await outWith({}))
      .to.include('spec.\\u001b[2J\\nx\\u009b')
      .and.not.include('\x1b');
    expect(await outWith({ isTTY: true }))
      .to.include('\x1b[31merror')
      .and.not.include('\x1b[2J');
    expect(await outWith({ isTTY: true, env: { NO_COLOR: '1' } })).to.not.include('\x1b');
  });

  for (const name of ['validate', 'render', 'plan', 'status']) {
    it(`${name} has help with examples, and exits with 2 on wrong usage`, async () => {
      expect((await command([name, '--help'])).out).to.match(new RegExp(`Examples:\n.*flink-operator ${name}`));
      expect(await command([name, 'x', '-o', 'xml'])).to.include({ code: 2 });
    });
  }

  it('loads neither the Kubernetes client nor the logger', async () => {
    const entryPoints = ['src/cli/validate.ts', 'src/cli/render.ts'];
    const options = { bundle: true, packages: 'external', platform: 'node', metafile: true, write: false, outdir: 'x' };
    const { metafile } = await build({ entryPoints, ...options });
    const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
    expect(imports).to.include('yaml').and.not.include('winston').and.not.include('@kubernetes/client-node');
  });
});

describe('render', () => {
  for (const mode of ['native', 'standalone']) {
    it(`prints what the operator creates in ${mode} mode, placeholders aside`, async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode });
      const { out } = await command(['render', '-'], yamlOf(deployment({ mode })));
      const [, runId] = /job-result-store\/orders\/(\w+)/.exec(JSON.stringify(rig.api.list(configMaps)));
      const filled = out.replaceAll('<job-id>', rig.status().jobStatus.jobId).replaceAll('<run-id>', runId);
      const objects = parseAllDocuments(filled).map((document) => document.toJS());
      const created = [deployments, services, configMaps].flatMap((kind) =>
        rig.api.list(kind).filter(({ metadata }) => !/-(config-map|restore-record)$/.test(metadata.name)),
      );
      const essence = ({ metadata: { name, labels }, data, spec }) => [
        name,
        labels,
        data,
        spec?.template,
        spec?.selector,
      ];
      expect(objects.map(essence)).to.have.deep.members(created.map(essence));
    });
  }

  it('keeps notes and warnings off standard output, and secrets out of them', async () => {
    const job = sessionJob({ args: ['--password', 'hunter22'] });
    const { code, out, err } = await command(['render', '-'], yamlOf(job));
    expect([code, out]).to.deep.equal([0, '']);
    expect(err)
      .to.match(/^note: FlinkSessionJob\/clicks: creates no objects.*--password/)
      .and.not.include('hunter22');
  });

  it('quotes what kubectl would retype', async () => {
    const labels = { a: 'on', b: '0o17', c: '1e3', d: 'y', e: '08' };
    const input = JSON.stringify(deployment({ podTemplate: { metadata: { labels } } }));
    const { out } = await command(['render', '-'], input);
    for (const [key, value] of Object.entries(labels)) expect(out).to.include(` ${key}: "${value}"\n`);
  });
});

describe('the schema for editors', () => {
  const { definitions, allOf } = JSON.parse(readFileSync('schema/flink.json', 'utf8'));
  const schema = z.fromJSONSchema(definitions.FlinkDeployment);

  it('covers each kind', () => {
    expect(allOf.map(({ then }) => then.$ref.split('/').at(-1)))
      .to.deep.equal(Object.keys(definitions))
      .and.have.length(3);
  });

  it('takes an example, and refuses a misspelt field', () => {
    const example = parse(readFileSync('examples/pod-template.yaml', 'utf8'));
    expect(schema.safeParse(example).error).to.equal(undefined);
    expect(schema.safeParse(deployment({ job: { upgrademode: 'savepoint' } })).success).to.equal(false);
  });
});
