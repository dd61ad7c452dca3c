import type { KubeObject, LocalSubjectAccessReview } from '../../api/kubernetes.js';
import { localSubjectAccessReviews } from '../../kube/kinds.js';
import { typeOf } from './catalog.js';
import type { ApiRequest, Reply } from './requests.js';
import { objectIn } from './resources.js';
import { invalid, methodNotAllowed } from './status.js';

/** Says whether a review is answered with "not allowed". */
export type Denial = (spec: LocalSubjectAccessReview['spec']) => boolean | undefined;

/** Not in the catalog, whose kinds are all stored, listed and watched. */
const TYPE = typeOf(localSubjectAccessReviews);

export const isAccessReview = ({ apiVersion, plural, namespace }: ApiRequest): boolean =>
  apiVersion === TYPE.apiVersion && plural === TYPE.plural && namespace !== undefined;

export function reviewAccess({ verb, namespace, body }: ApiRequest, denials: Iterable<Denial>): Reply {
  if (verb !== 'create') throw methodNotAllowed();
  const { metadata, spec = {} }: KubeObject & Partial<LocalSubjectAccessReview> = objectIn(body, TYPE, { namespace });
  const problems = [
    metadata.name !== '' && 'metadata: Invalid value: must be empty except for namespace',
    !spec.user &&
      !spec.groups?.length &&
      'spec.user: Invalid value: "": at least one of user or group must be specified',
    spec.resourceAttributes?.namespace !== namespace &&
      'spec.resourceAttributes.namespace: Invalid value: must match metadata.namespace',
  ].filter((problem) => problem !== false);
  if (problems.length > 0) throw invalid(TYPE, '', problems);

  const status = { allowed: ![...denials].some((denies) => denies(spec)) };
  return { status: 201, body: { apiVersion: TYPE.apiVersion, kind: TYPE.kind, metadata: { namespace }, spec, status } };
}
