import { ROLES } from '../names.js';
import { configuredClaims } from '../objects/claims.js';
import { templateFileKey } from '../objects/operator-files.js';
import { mainContainerOf, specTemplate } from '../objects/pod-template.js';
import { isWithin, localPath } from '../paths.js';
import type { ResolvedSpec } from './resolved-spec.js';

const SHORT_LIVED = ['name', 'emptyDir', 'ephemeral', 'configMap', 'secret', 'projected', 'downwardAPI', 'image'];

type Pods = Pick<ResolvedSpec, 'spec' | 'config' | 'options'>;

/** For each role, the main container's mounts. `unknown` stands for a template in a file. */
export type Mounts = ({ path: string; lasts: boolean }[] | 'unknown')[];

export function mountsOf({ spec, config, options }: Pods): Mounts {
  const claims = configuredClaims({ spec, config }).map(({ mountPath }) => ({ path: mountPath, lasts: true }));
  return ROLES.map((role) => {
    const template = specTemplate(spec, role, options);
    if (!template) return templateFileKey(config, role) === undefined ? claims : 'unknown';
    const own = (mainContainerOf(template).volumeMounts ?? []).map(({ name, mountPath }) => {
      const volume = template.spec?.volumes?.find((volume) => volume.name === name);
      return { path: mountPath, lasts: Object.keys(volume ?? {}).some((source) => !SHORT_LIVED.includes(source)) };
    });
    return [...own, ...claims];
  });
}

/** For each role, whether what its pods write under `uri` is still there once they are gone. */
export function outlivesRoles(uri: string, pods: Pods | { mounts: Mounts }): boolean[] {
  const path = localPath(uri);
  if (path === undefined) return ROLES.map(() => true);
  return ('mounts' in pods ? pods.mounts : mountsOf(pods)).map((mounts) => {
    if (mounts === 'unknown') return true;
    const around = mounts.filter((mount) => mount.path && isWithin(mount.path, path));
    return around.sort((a, b) => b.path.length - a.path.length)[0]?.lasts ?? false;
  });
}

/** One role is enough: small state is written by the JobManager alone, and doubt must not discard state. */
export const outlivesPods = (uri: string, pods: Pods | { mounts: Mounts }): boolean =>
  outlivesRoles(uri, pods).includes(true);
