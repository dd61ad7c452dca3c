export interface Version {
  major: number;
  minor: number;
}

/** Reads a name such as `v1_20`. */
export function parseVersion(name: string): Version | undefined {
  const [, major, minor] = /^v(\d+)_(\d+)$/.exec(name) ?? [];
  return major && minor ? { major: +major, minor: +minor } : undefined;
}

export const compareVersions = (a: Version, b: Version): number => a.major - b.major || a.minor - b.minor;

export const atLeast = (version: Version, major: number, minor: number): boolean =>
  compareVersions(version, { major, minor }) >= 0;

/** From 2.3 every job belongs to an application, which has an id, a state and a stored result of its own. */
export const hasApplications = (version: Version): boolean => atLeast(version, 2, 3);
