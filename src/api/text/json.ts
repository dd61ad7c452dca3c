/** Inside a string every quote is escaped, so a letter followed by `":` always ends a key. */
const LONG_INTEGER = /":(-?\d{16,})(?<=\w":-?\d+)(?=[,}])/g;

/**
 * `JSON.parse`, except that a field's integer too long for a double stays exact, as text.
 * A nonce is often a time in nanoseconds; rounded, two different ones could look the same.
 */
export function parseJson(text: string): unknown {
  return JSON.parse(text.replace(LONG_INTEGER, (all, n: string) => (Number.isSafeInteger(+n) ? all : `":"${n}"`)));
}

/** JSON whose text depends only on its meaning, so that an unchanged value never looks like a reason to write. */
export function stableJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    item && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}
