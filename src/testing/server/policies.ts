import type { KubeObject } from '../../api/kubernetes.js';
import type { ResourceType } from './catalog.js';
import { Refusal } from './status.js';

export interface AdmissionRequest {
  operation: 'CREATE' | 'UPDATE';
  plural: string;
  object: KubeObject;
}

/**
 * Validating admission. Unless they name another status, a webhook refuses with 400, a ValidatingAdmissionPolicy with
 * 422, and Pod Security with 403. Returning nothing admits the object.
 */
export type Policy = (request: AdmissionRequest) => { status: number; message: string } | undefined;

export function enforce(policies: Iterable<Policy>, type: ResourceType, object: KubeObject, isNew: boolean): void {
  for (const policy of policies) {
    const denial = policy({ operation: isNew ? 'CREATE' : 'UPDATE', plural: type.plural, object });
    if (denial)
      throw new Refusal(denial.status, `${type.resource} "${object.metadata.name}" is forbidden: ${denial.message}`);
  }
}
