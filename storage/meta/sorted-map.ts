// A map whose string keys are kept in order. `clone` takes constant time, since the two copies share their nodes until
// one of them writes. The package's main class is a CommonJS default export, which Node and bundlers import differently,
// so this uses its named subclass.

import { BTreeEx } from 'sorted-btree/extended/index.js';

export type SortedMap<Value> = BTreeEx<string, Value>;

/** The order of `Array.prototype.sort`. */
function compareKeys(a: string, b: string): number {
  return a < b ? -1 : a === b ? 0 : 1;
}

export function createSortedMap<Value>(): SortedMap<Value> {
  return new BTreeEx<string, Value>(undefined, compareKeys);
}

/** Ascending. */
export function keysWithPrefix<Value>(map: SortedMap<Value>, prefix: string): string[] {
  const keys: string[] = [];
  for (const key of map.keys(prefix)) {
    if (!key.startsWith(prefix)) break;
    keys.push(key);
  }
  return keys;
}
