import type { PodTemplate } from '../../api/kubernetes.js';
import { ROLES, type Role } from '../names.js';
import { templateFileKey } from '../objects/operator-files.js';
import { mainContainerOf, specTemplate } from '../objects/pod-template.js';
import { isWithin, localPath } from '../paths.js';
import type { ResolvedSpec } from './resolved-spec.js';

const SHORT_LIVED = ['name', 'emptyDir', 'ephemeral', 'configMap', 'secret', 'projected', 'downwardAPI', 'image'];

function isOnLastingVolume(path: string, template: PodTemplate | undefined): boolean {
  const [mount] = (mainContainerOf(template).volumeMounts ?? [])
    .filter(({ mountPath }) => mountPath && isWithin(mountPath, path))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  const volume = mount && template?.spec?.volumes?.find(({ name }) => name === mount.name);
  return Object.keys(volume ?? {}).some((source) => !SHORT_LIVED.includes(source));
}

type Pods = Pick<ResolvedSpec, 'spec' | 'config' | 'options'>;

/** The roles whose pods can write under `uri` what is still there once they are gone. */
export function rolesOutlivedBy(uri: string, { spec, config, options }: Pods): readonly Role[] {
  const path = localPath(uri);
  if (path === undefined) return ROLES;
  return ROLES.filter((role) => {
    const template = specTemplate(spec, role, options);
    return template ? isOnLastingVolume(path, template) : templateFileKey(config, role) !== undefined;
  });
}

/** One role is enough: small state is written by the JobManager alone, and doubt must not discard state. */
export const outlivesPods = (uri: string, pods: Pods): boolean => rolesOutlivedBy(uri, pods).length > 0;
