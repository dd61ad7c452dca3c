// Reads the objects of the cluster `orders`.
import { parse } from 'yaml';

export const named = (objects, name) => objects.dependents.find(({ metadata }) => metadata.name === name);
export const podOf = (objects) => objects.jobManager.spec.template;
export const mainOf = (pod) => pod.spec.containers.at(-1);
export const filesOf = (objects) => named(objects, 'flink-config-orders').data;
export const mountPaths = (objects) => mainOf(podOf(objects)).volumeMounts.map(({ mountPath }) => mountPath);

/** Reads the configuration by the rules of whichever file was written. */
export function settingsOf(objects) {
  const { 'config.yaml': yaml, 'flink-conf.yaml': legacy } = filesOf(objects);
  if (yaml) return parse(yaml);
  const lines = legacy.split(/[\r\n]/).map((line) => /^(.*?): (.*)$/s.exec(line.split('#')[0]));
  return Object.fromEntries(lines.filter(Boolean).map(([, key, value]) => [key, value.trim()]));
}
