import { isDeepStrictEqual } from 'node:util';
import { OPTION_PREFIX, optionWarnings, readOptions, type Options } from '../api/options.js';
import type { OptionName } from '../api/options/table.js';
import { describeProblem } from '../api/problem.js';
import type { Defaults } from '../flink/config/defaults.js';
import type { Clock } from '../kube/clock.js';
import { describeError } from '../kube/errors.js';
import type { Logger } from '../kube/logger.js';
import type { Settings } from './settings.js';

const READ_AT_START =
  /^(leader-election\.|health\.probe\.|flink\.client\.route$|label\.selector$|reconcile\.parallelism$)/;
/** A file that is being saved may be empty or cut short, and still parse. */
const SETTLE_MS = 200;

const contentOf = ({ config, logFiles, hadoopFiles }: Defaults) => ({ config, logFiles, hadoopFiles });
const isSame = (a: Defaults, b: Defaults | undefined) => !!b && isDeepStrictEqual(contentOf(a), contentOf(b));

const changedKeys = <Key extends string>(before: Record<Key, unknown>, after: Record<Key, unknown>): Key[] =>
  (Object.keys({ ...before, ...after }) as Key[]).filter((key) => !isDeepStrictEqual(before[key], after[key]));

/** The settings in force. */
export class LiveSettings {
  defaults: Defaults;
  options: Options;
  /** Why the configuration as it now stands was refused. */
  failure: string | undefined;
  readonly #load: () => Settings;
  readonly #logger: Logger;
  #cancel: (() => void) | undefined;
  #overruled: string[] = [];

  /** Throws if the configuration is bad. */
  constructor(load: () => Settings, logger: Logger) {
    this.#load = load;
    this.#logger = logger;
    this.defaults = this.#read();
    this.options = readOptions(this.defaults.config);
    this.#warnOf(Object.keys(this.defaults.config));
  }

  /** Reloads until stopped. It reads by path each time, since a ConfigMap volume replaces its files behind a link. */
  follow(clock: Clock, onChange: () => void): void {
    const check = (unsettled?: Defaults) => {
      const loaded = this.#tryLoad();
      const isNew = loaded && !isSame(this.defaults, loaded.defaults);
      if (isNew && !isSame(loaded.defaults, unsettled)) {
        this.#cancel = clock.after(SETTLE_MS, () => check(loaded.defaults));
        return;
      }
      if (isNew) {
        this.#adopt(loaded.defaults, loaded.options);
        onChange();
      }
      schedule();
    };
    const schedule = () => {
      if (this.options['dynamic.config.enabled'])
        this.#cancel = clock.after(this.options['dynamic.config.check.interval'], () => check());
    };
    schedule();
  }

  stop(): void {
    this.#cancel?.();
  }

  /** An edit that is overruled changes no setting, so it has to be noticed here. */
  #read(): Defaults {
    const { overruled = [], ...defaults } = this.#load();
    for (const warning of overruled) if (!this.#overruled.includes(warning)) this.#logger.warn(warning);
    this.#overruled = overruled;
    return defaults;
  }

  #tryLoad(): { defaults: Defaults; options: Options } | undefined {
    try {
      const defaults = this.#read();
      const options = readOptions(defaults.config);
      this.failure = undefined;
      return { defaults, options };
    } catch (error) {
      const failure = describeError(error);
      if (failure !== this.failure) this.#logger.error(`Settings not reloaded; the old ones stay in force: ${failure}`);
      this.failure = failure;
      return undefined;
    }
  }

  #adopt(defaults: Defaults, options: Options): void {
    const isHeld = (name: OptionName) =>
      READ_AT_START.test(name) || (name === 'watched.namespaces' && !options['dynamic.namespaces.enabled']);
    const held = changedKeys(this.options, options).filter(isHeld);
    // Values may be secret.
    const changed = changedKeys(this.defaults.config, defaults.config);
    this.options = { ...options, ...Object.fromEntries(held.map((name) => [name, this.options[name]])) };
    this.defaults = defaults;
    this.#logger.info('Settings reloaded', { changed });
    for (const name of held) this.#logger.warn(`${OPTION_PREFIX}${name}: takes effect when the operator restarts`);
    this.#warnOf(changed);
  }

  #warnOf(keys: string[]): void {
    const subjects = new Set(keys);
    for (const warning of optionWarnings(this.defaults.config))
      if (subjects.has(warning.field)) this.#logger.warn(describeProblem(warning));
  }
}
