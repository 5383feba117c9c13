// A look-up sorts its entities by a key of two numbers. An integer is its own key. A string's key is 104 bits of its
// SHA-256, so keys have one size, and a search never has to load an entity to compare its text. Nobody can find a
// second string with a given key, even on purpose.

import { sha256 } from '#sha256';

export type KeyValue = number | string;

/** One entity in a look-up. Entries are ordered by `high`, then `low`, then `id`. */
export interface Entry {
  readonly high: number;
  readonly low: number;
  readonly id: number;
}

/** 52 bits, which an f64 holds exactly. */
const HEX_DIGITS = 13;

/** Every entity that has not been given a string has this key, so it is hashed only once. */
let emptyKey: Entry | undefined;

export function entryOf(value: KeyValue, id: number): Entry {
  if (typeof value === 'number') return { high: value, low: 0, id };
  if (value !== '') return hashedEntry(value, id);
  emptyKey ??= hashedEntry('', 0);
  return { high: emptyKey.high, low: emptyKey.low, id };
}

function hashedEntry(value: string, id: number): Entry {
  // JSON escapes half of a surrogate pair, which UTF-8 would turn into one character for all.
  const digest = sha256(JSON.stringify(value));
  const high = Number.parseInt(digest.slice(0, HEX_DIGITS), 16);
  return { high, low: Number.parseInt(digest.slice(HEX_DIGITS, HEX_DIGITS * 2), 16), id };
}

export function compareEntries(a: Entry, b: Entry): number {
  return a.high - b.high || a.low - b.low || a.id - b.id;
}

export function hasSameKey(a: Entry, b: Entry | undefined): boolean {
  return a.high === b?.high && a.low === b.low;
}
