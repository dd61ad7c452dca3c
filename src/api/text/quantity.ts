const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A Kubernetes quantity, such as `500m` or `2Gi`. */
export function parseQuantity(quantity: string | number): number | undefined {
  const [, digits, binary, decimal, exponent] = QUANTITY.exec(String(quantity).trim()) ?? [];
  if (digits === undefined) return undefined;
  const value = binary
    ? Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1)
    : Number(`${digits}e${decimal ? DECIMAL_EXPONENTS[decimal] : (exponent ?? 0)}`);
  return Number.isFinite(value) ? value : undefined;
}

function withUnits(units: [names: string, factor: number][]): (text: string) => number | undefined {
  const factors = new Map(units.flatMap(([names, factor]) => names.split(' ').map((name) => [name, factor])));
  return (text) => {
    const [, digits, unit] = /^(\d{1,19})\s*(\D*)$/.exec(text.trim().slice(0, 64)) ?? [];
    const factor = unit ? factors.get(unit.toLowerCase()) : 1;
    return digits === undefined || factor === undefined ? undefined : Number(digits) * factor;
  };
}

/** A size in Flink's own syntax, in bytes. Every unit is binary, and `m` means mebibytes. */
export const parseFlinkSize = withUnits([
  ['b bytes', 1],
  ['k kb kibibytes', 2 ** 10],
  ['m mb mebibytes', 2 ** 20],
  ['g gb gibibytes', 2 ** 30],
  ['t tb tebibytes', 2 ** 40],
]);

/** Memory in Flink's syntax or else as a Kubernetes quantity in any case, in whole bytes. */
export function parseMemory(memory: string | number): number | undefined {
  const text = String(memory);
  const quantity = text.replace(/\s/g, '').toUpperCase().replace(/B$/, '').replace(/I$/, 'i').replace(/K$/, 'k');
  const bytes = parseFlinkSize(text) ?? parseQuantity(quantity);
  return bytes === undefined ? undefined : Math.floor(bytes);
}

const parseUnitDuration = withUnits([
  ['d day days', 86_400_000],
  ['h hour hours', 3_600_000],
  ['m min minute minutes', 60_000],
  ['s sec secs second seconds', 1000],
  ['ms milli millis millisecond milliseconds', 1],
  ['µs micro micros microsecond microseconds', 1e-3],
  ['ns nano nanos nanosecond nanoseconds', 1e-6],
]);

/** A duration in Flink's syntax (`5 min`, `10s`, bare milliseconds, or ISO 8601), in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const iso = /^P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/i.exec(text.trim());
  if (!iso) return parseUnitDuration(text);
  return [86_400_000, 3_600_000, 60_000, 1000].reduce(
    (sum, unit, index) => sum + unit * Number(iso[index + 1] ?? 0),
    0,
  );
}
