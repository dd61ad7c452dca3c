/** What log4j would throw at or pass over in a properties file: a part with no name, or a reference to no appender. */
export function log4jFaults(text: string): string[] {
  const properties = new Map(
    [...text.matchAll(/^[ \t]*([^#\s=]+)[ \t]*=[ \t]*(.*?)\s*$/gm)].map(([, key, value]) => [key, value]),
  );
  const parts = new Set([...properties.keys()].flatMap((key) => /^(appender|logger)\.[^.]+/.exec(key)?.[0] ?? []));
  const appenders = [...parts]
    .filter((part) => part.startsWith('appender.'))
    .map((part) => properties.get(`${part}.name`));
  const references = new Set([...properties.keys()].flatMap((key) => /^.*\.appenderRef\.[^.]+/.exec(key)?.[0] ?? []));
  return [
    ...[...parts].filter((part) => !properties.has(`${part}.name`)).map((part) => `${part} has no name`),
    ...[...references]
      .filter((each) => !properties.has(`${each}.ref`) || !appenders.includes(properties.get(`${each}.ref`)))
      .map((each) => `${each} names no appender`),
  ];
}
