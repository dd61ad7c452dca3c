import type { RunSetup } from '../../api/record.js';
import type { ResolvedSpec } from './resolved-spec.js';

/** A cluster listens as it was launched, whatever the operator's defaults have become since. */
export function withRestEndpointOf(model: ResolvedSpec, { rest }: Pick<RunSetup, 'rest'> = {}): ResolvedSpec {
  if (!rest || (rest.port === model.rest.port && rest.tls === model.rest.tls)) return model;
  const config = model.config.with([
    ['rest.port', rest.port],
    ['security.ssl.rest.enabled', rest.tls],
  ]);
  return { ...model, config, rest };
}
