import assert from 'node:assert/strict';

/** A typed array sorts several times faster than a comparison function can, but is slow to allocate. */
let sortingSpace = new Float64Array(0);

export function ascending(ids: Iterable<number>): number[] {
  const list = [...ids];
  if (list.every((id, index) => index === 0 || list[index - 1] < id)) return list;
  if (sortingSpace.length < list.length) sortingSpace = new Float64Array(list.length * 2);
  sortingSpace.set(list);
  const sorted = sortingSpace.subarray(0, list.length).sort();
  for (let index = 0; index < list.length; index++) list[index] = sorted[index];
  return list;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  const list: T[] = [];
  for (let index = 0; index < count; index++) list.push(make(index));
  return list;
}

/** Compares two lists in order. A failure names the few ids at fault instead of printing thousands. */
export function assertSameList<T>(actual: readonly T[], expected: readonly T[], what: string): void {
  if (actual.length === expected.length && actual.every((item, i) => item === expected[i])) return;
  const absentFrom = (list: readonly T[], items: readonly T[]) => {
    const present = new Set(list);
    return items.filter((item) => !present.has(item)).slice(0, 8);
  };
  const at = actual.findIndex((item, i) => item !== expected[i]);
  assert.fail(
    `${what}: got ${actual.length} (${new Set(actual).size} distinct), expected ${expected.length}; ` +
      `missing [${absentFrom(actual, expected)}], unexpected [${absentFrom(expected, actual)}]` +
      (at < 0 ? '' : `; item ${at} is ${actual[at]}, expected ${expected[at]}`),
  );
}

/** Compares ids in any order; a repeated id is a difference. */
export function assertSameIds(actual: Iterable<number>, expected: Iterable<number>, what: string): void {
  assertSameList(ascending(actual), ascending(expected), what);
}
