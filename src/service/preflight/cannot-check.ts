/** A check cannot be made, and trying again would not change that. */
export class CannotCheckError extends Error {
  override readonly name = 'CannotCheckError';
}
