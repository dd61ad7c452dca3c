/** Something wrong with a resource. It never holds a value that may be secret. */
export interface Problem {
  /** A path from the top of the resource, such as `spec.job.args[2]`. */
  field: string;
  message: string;
  fix?: string;
  /** It is the Flink version that is refused, which has a reason of its own in status. */
  isUnsupportedVersion?: boolean;
}

export const describeProblem = ({ field, message, fix }: Problem): string =>
  `${field}: ${message}${fix ? `. ${fix}` : ''}`;
