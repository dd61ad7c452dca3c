/** What is wrong with the output of `Orders`, as order numbers. */
export interface Faults {
  holes: number[];
  duplicates: number[];
  wrongCounts: number[];
}

/** Judges the lines "order count" that a consumer has read, given that `sent` orders should be among them. */
export function faultsIn(lines: string[], sent: number): Faults {
  const seen = new Set<number>();
  const duplicates: number[] = [];
  const wrongCounts: number[] = [];
  for (const line of lines) {
    const [order, count] = line.split(' ').map(Number);
    if (seen.has(order)) duplicates.push(order);
    if (count !== Math.floor(order / 10) + 1) wrongCounts.push(order);
    seen.add(order);
  }
  const holes = Array.from({ length: sent }, (_, order) => order).filter((order) => !seen.has(order));
  return { holes, duplicates, wrongCounts };
}
