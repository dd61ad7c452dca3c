// The jars that are asked about each version of Flink.

export type Modules = [name: string, version: string][];

/** A patch release can add options, nearly always to these. */
const CORE = ['flink-core', 'flink-runtime', 'flink-clients', 'flink-runtime-web'];
const OTHERS = [
  'flink-kubernetes',
  'flink-statebackend-rocksdb',
  'flink-table-api-java',
  'flink-table-planner_2.12',
  'flink-cep',
  'flink-python',
];

function release(core: string, others: string, more: Record<string, string | undefined> = {}): Modules {
  const versions = {
    ...Object.fromEntries([...CORE.map((name) => [name, core]), ...OTHERS.map((name) => [name, others])]),
    ...more,
  };
  return Object.entries(versions).filter((module): module is [string, string] => module[1] !== undefined);
}

const backends = (changelog: string, forSt?: string) => ({
  'flink-dstl-dfs': changelog,
  'flink-statebackend-forst': forSt,
});

/** ForSt's options for 2.1 are those of 2.2. */
export const RELEASES: Record<string, Modules> = {
  '1.15': release('1.15.4', '1.15.4', { 'flink-python': undefined, 'flink-python_2.12': '1.15.4' }),
  '1.16': release('1.16.3', '1.16.3'),
  '1.17': release('1.17.2', '1.17.2'),
  '1.18': release('1.18.1', '1.18.1', backends('1.18.1')),
  '1.19': release('1.19.3', '1.19.0', backends('1.19.0')),
  '1.20': release('1.20.5', '1.20.0', backends('1.20.0', '1.20.0')),
  '2.0': release('2.0.2', '2.0.0', backends('2.0.0', '2.0.0')),
  '2.1': release('2.1.3', '2.1.0', backends('2.1.0', '2.2.0')),
  '2.2': release('2.2.1', '2.2.0', backends('2.2.0', '2.2.0')),
  '2.3': release('2.3.0', '2.3.0', backends('2.3.0', '2.3.0')),
  '2.4': release('2.3.0', '2.3.0', backends('2.3.0', '2.3.0')),
};

/** Jars that go first on a version's class path, without their dependencies. The rest of 2.4's options are those of 2.3. */
export const OVERLAYS: Record<string, Modules> = {
  '2.4': ['flink-core', 'flink-runtime'].map((name) => [name, '2.4.0']),
};
