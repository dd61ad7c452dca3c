// Our binary and kubectl, given the same kubeconfigs. It needs kubectl on the PATH, and no cluster.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { CASES, environmentOf, exec, reply } from '../kube/support/kubeconfig-cases.js';
import { Stage } from '../kube/support/stage.js';

const BINARY = process.env.E2E_OPERATOR ?? fileURLToPath(new URL('../../dist/bin/flink-operator.js', import.meta.url));
const CLIENTS = { kubectl: ['kubectl', 'get', 'pods'], ours: [process.execPath, BINARY, 'status'] };

describe('a kubeconfig means what it means to kubectl', () => {
  let stage: Stage;
  beforeEach(async () => (stage = await Stage.start()));
  afterEach(() => stage.close());

  /** `typed` is entered when the plug-in prompts. */
  async function run([program, ...args], env = {}, typed?) {
    // With no cluster in its kubeconfig, kubectl asks localhost:8080 unless it is given another default.
    const KUBERNETES_MASTER = `https://127.0.0.1:${stage.ports.renamed}`;
    const options = { cwd: stage.home, env: environmentOf(stage, { KUBERNETES_MASTER, ...env }) };
    const child = spawn(program, args, options);
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        if (typed && `${chunk}`.includes('to sign in')) child.stdin.write(`${typed}\n`);
      });
    }
    if (!typed) child.stdin.end();
    const [code] = await once(child, 'close');
    return { code, output, outcome: stage.outcome() };
  }

  for (const [behaviour, caseOn] of Object.entries(CASES)) {
    it(behaviour, async () => {
      const { files, env, flags = {}, outcome } = caseOn(stage);
      stage.write(files);
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      for (const [name, command] of Object.entries(CLIENTS)) {
        const { code, output, outcome: found } = await run([...command, ...args], env);
        const isRefused = typeof outcome === 'string';
        expect({ code, found }, `${name}: ${output}`).to.eql({
          code: +isRefused,
          found: isRefused ? 'refused' : outcome,
        });
        if (outcome.plugin) expect(output, name).to.include('Open this link to sign in');
      }
    });
  }

  it("prefers --namespace to the context's", async () => {
    stage.write({ '.kube/config': stage.config({ context: { namespace: 'a' } }) });
    for (const command of Object.values(CLIENTS))
      expect((await run([...command, '-n', 'b'])).outcome.namespace).to.equal('b');
  });

  for (const interactiveMode of ['Always', 'IfAvailable', 'Never']) {
    it(`gives a terminal to a plug-in as interactiveMode ${interactiveMode} says`, async () => {
      stage.write({
        '.kube/config': stage.config({ user: exec({ interactiveMode }) }),
        reply: reply({ token: 'TYPED' }),
      });
      const interactive = interactiveMode !== 'Never';
      for (const [name, command] of Object.entries(CLIENTS)) {
        const inTerminal = ['script', '-qec', command.map((word) => `'${word}'`).join(' '), '/dev/null'];
        const { outcome, output } = await run(inTerminal, {}, 'sesame');
        expect([outcome.authorization, outcome.plugin?.info.spec], `${name}: ${output}`).to.eql([
          interactive ? 'Bearer sesame' : 'Bearer TYPED',
          { interactive },
        ]);
      }
    });
  }
});
