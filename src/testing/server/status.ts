const REASONS: Record<number, string> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

/** The mock API server says no. A client sees it as a `Status`; the synchronous helpers throw it. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: number,
    message: string,
    readonly reason = REASONS[code],
    readonly details?: object,
  ) {
    super(message);
  }

  toStatus(): object {
    const { message, reason, details, code } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

interface Subject {
  /** Such as `deployments.apps`. */
  resource: string;
  group: string;
  kind: string;
  plural: string;
}

function about({ group, plural }: Subject, name: string) {
  return { name, group: group || undefined, kind: plural };
}

export const notFound = (type: Subject, name: string): Refusal =>
  new Refusal(404, `${type.resource} "${name}" not found`, 'NotFound', about(type, name));

export const alreadyExists = (type: Subject, name: string, deleting: boolean): Refusal =>
  new Refusal(
    409,
    `${deleting ? 'object is being deleted: ' : ''}${type.resource} "${name}" already exists`,
    'AlreadyExists',
    about(type, name),
  );

export const conflict = (type: Subject, name: string, why: string): Refusal =>
  new Refusal(
    409,
    `Operation cannot be fulfilled on ${type.resource} "${name}": ${why}`,
    'Conflict',
    about(type, name),
  );

export const forbidden = (type: Subject, name: string, why: string): Refusal =>
  new Refusal(403, `${type.resource} "${name}" is forbidden: ${why}`, 'Forbidden', about(type, name));

export const methodNotAllowed = (): Refusal =>
  new Refusal(405, 'the server does not allow this method on the requested resource');

export const invalid = ({ kind, group }: Subject, name: string, problems: string[]): Refusal =>
  new Refusal(
    422,
    `${group ? `${kind}.${group}` : kind} "${name}" is invalid: ` +
      (problems.length > 1 ? `[${problems.join(', ')}]` : problems.join()),
  );
