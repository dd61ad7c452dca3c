import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lacksPrefix, OPTION_PREFIX, readOptions } from '../api/options.js';
import type { Defaults } from '../flink/config/defaults.js';
import { parseLegacySettings, parseYamlSettings, type Entry } from '../flink/config/settings-file.js';

export interface SettingsSources {
  /** A configuration file, or a folder that holds one. It takes the place of `FLINK_CONF_DIR`. */
  file?: string;
  /** Whole keys. They win over every other source. */
  overrides?: Readonly<Record<string, string>>;
  /**
   * Where to find `FLINK_CONF_DIR`, `CONF_OVERRIDE_DIR`, `WATCH_NAMESPACES`, `DEFAULT_WATCH_NAMESPACES`,
   * `HADOOP_CONF_DIR` and `HADOOP_HOME`.
   */
  env?: Readonly<Record<string, string | undefined>>;
}

export interface Settings extends Defaults {
  /** What the files say in vain, because a later source beats it. */
  overruled?: string[];
}

const WATCHED = `${OPTION_PREFIX}watched.namespaces`;
const LEGACY_FILE = 'flink-conf.yaml';
/** In Flink's order of preference. */
const CONFIG_FILES = [LEGACY_FILE, 'config.yaml'];
const LOG_FILES = ['log4j-console.properties', 'logback-console.xml'];
const HADOOP_FILES = ['core-site.xml', 'hdfs-site.xml'];
/** Each of these files comes from a ConfigMap or goes into one, which holds no more. */
const MAX_FILE_BYTES = 2 ** 20;

/** Reads the operator's configuration. Throws on a bad file or value, naming the line or the key. */
export function loadSettings({ file, overrides = {}, env = {} }: SettingsSources = {}): Settings {
  const bare = Object.keys(overrides).find(lacksPrefix);
  if (bare) throw new Error(`${bare}: an operator option needs its prefix. Write ${OPTION_PREFIX}${bare}`);
  const paths = [file ?? env.FLINK_CONF_DIR, env.CONF_OVERRIDE_DIR].flatMap((path) => (path ? configFileAt(path) : []));
  const written = Object.fromEntries(paths.flatMap(readEntries));
  const watching = (names = ''): Record<string, string> => (names.trim() ? { [WATCHED]: names.trim() } : {});
  const later = { ...watching(env.WATCH_NAMESPACES), ...overrides };
  const config = { ...watching(env.DEFAULT_WATCH_NAMESPACES), ...written, ...later };
  readOptions(config);
  const hadoopFolders = env.HADOOP_CONF_DIR
    ? [env.HADOOP_CONF_DIR]
    : ['conf', 'etc/hadoop'].flatMap((folder) => (env.HADOOP_HOME ? join(env.HADOOP_HOME, folder) : []));
  return {
    config,
    overruled: Object.keys(later)
      .filter((key) => Object.hasOwn(written, key) && written[key] !== later[key])
      .map(
        (key) => `${key}: ${Object.hasOwn(overrides, key) ? 'the command line' : 'WATCH_NAMESPACES'} beats the file`,
      ),
    logFiles: filesIn(
      paths.map((path) => dirname(path)),
      LOG_FILES,
    ),
    hadoopFiles: filesIn(hadoopFolders, HADOOP_FILES),
    readFile,
  };
}

function configFileAt(path: string): string {
  if (!existsSync(path)) throw new Error(`the configuration ${path} does not exist`);
  if (!statSync(path).isDirectory()) return path;
  const found = CONFIG_FILES.map((name) => join(path, name)).find(existsSync);
  // Going on with no settings would have the operator take over every namespace.
  if (!found) throw new Error(`the folder ${path} holds neither ${CONFIG_FILES.join(' nor ')}`);
  return found;
}

function readEntries(path: string): Entry[] {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFile(path));
    return basename(path) === LEGACY_FILE ? parseLegacySettings(text) : parseYamlSettings(text);
  } catch (cause) {
    throw new Error(`cannot read the configuration ${path}`, { cause });
  }
}

/** Later folders win. An empty file counts as none: a chart renders one for a value that was not given. */
function filesIn(folders: string[], names: string[]): Record<string, string> {
  const files = folders
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter(existsSync)
    .map((path): Entry => [basename(path), new TextDecoder().decode(readFile(path))]);
  return Object.fromEntries(files.filter(([, text]) => text.trim()));
}

function readFile(path: string): Buffer {
  const stats = statSync(path);
  // A pipe or a device could block the whole process, and could not be read again for a reload.
  if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than 1 MiB`);
  return readFileSync(path);
}
