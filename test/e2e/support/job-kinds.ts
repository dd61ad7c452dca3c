import { expect } from 'chai';
import { clustersOf, scenario, type Scenario, type ScenarioOptions } from './scenario.js';
import { sessionScenario } from './session.js';
import { until } from './wait.js';

export type JobKind = 'cold' | 'warm' | 'session';

/** A scenario whose job is of that kind. A warm one has had a warm upgrade, so its cluster has an id of its own. */
export function scenarioOf(kind: JobKind, options: ScenarioOptions): Scenario {
  if (kind === 'session') return sessionScenario(options);
  if (kind === 'cold') return scenario(options);
  const configuration = { 'kubernetes.operator.job.upgrade.strategy': 'warm', ...options.configuration };
  return scenario({
    ...options,
    configuration,
    async deployed(test) {
      await test.job.upgrades('savepoint');
      expect(await onlyCluster(test), 'the cluster after a warm upgrade').to.not.equal(test.job.ref.name);
    },
  });
}

/** Waits until one cluster is left, and gives its id. */
export const onlyCluster = (test: Scenario) =>
  until('one cluster to be left', async () => {
    const clusters = await clustersOf(test);
    return clusters.length === 1 && clusters[0];
  });

export function titleOf(kind: JobKind, { mode = 'native', version = '1.20', ha = true }: ScenarioOptions) {
  return `${kind}, ${mode}, Flink ${version}, ${ha === 'unset' ? 'silent on' : ha ? 'with' : 'without'} HA`;
}
