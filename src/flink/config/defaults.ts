import { DEFAULT_OPTIONS, type Options, overlayOptions, scopedDefault } from '../../api/options.js';
import { compareVersions, parseVersion, type Version } from '../version.js';
import { FlinkConfig } from './config.js';
import { isOperatorKey } from './keys.js';

/** What the operator brings to every cluster. Make a new object when any of it changes: results are cached by identity. */
export interface Defaults {
  /** The operator's flat configuration, `default-configuration.*` keys included. */
  config: Readonly<Record<string, string>>;
  logFiles?: Record<string, string>;
  /** Only ever called for paths that the administrator has set or allowed. */
  readFile?(path: string): Buffer;
  hadoopFiles?: Record<string, string>;
}

export interface Baseline {
  config: FlinkConfig;
  options: Options;
}

const cache = new WeakMap<Defaults, Map<string, Baseline>>();

/** The Flink configuration and the options that a resource starts from. */
export function baselineFor(defaults: Defaults, namespace: string, version?: Version): Baseline {
  const baselines = cache.get(defaults) ?? new Map<string, Baseline>();
  const key = `${namespace}/${version?.major}/${version?.minor}`;
  const baseline = baselines.get(key) ?? resolve(defaults, namespace, version);
  cache.set(defaults, baselines.set(key, baseline));
  return baseline;
}

function resolve(defaults: Defaults, namespace: string, version: Version | undefined): Baseline {
  const general: [string, string][] = [];
  const scopes = new Map<string, [string, string][]>();
  for (const [key, text] of Object.entries(defaults.config)) {
    const scoped = scopedDefault(key);
    const scope = scoped && `${scoped.by}.${scoped.value}`;
    if (scope && !scopes.has(scope)) scopes.set(scope, []);
    (scope ? scopes.get(scope)! : general).push([scoped?.key ?? key, text]);
  }
  const ranges = [...scopes.keys()]
    .flatMap((scope) => {
      const from = parseVersion(/^flink-version\.(.*)\+$/.exec(scope)?.[1] ?? '');
      return from && version && compareVersions(from, version) <= 0 ? [{ scope, from }] : [];
    })
    .sort((a, b) => compareVersions(a.from, b.from));

  let config = new FlinkConfig().with(general);
  let { options } = overlayOptions(DEFAULT_OPTIONS, general, 'operator');
  const exact = `flink-version.v${version?.major}_${version?.minor}`;
  for (const scope of [`namespace.${namespace}`, ...ranges.map((range) => range.scope), exact]) {
    const layer = scopes.get(scope) ?? [];
    config = config.with(layer);
    ({ options } = overlayOptions(options, layer, 'namespace'));
  }
  return { config: config.without(isOperatorKey), options };
}
