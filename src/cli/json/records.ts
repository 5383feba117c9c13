// Converts entities to text and JSON.

import type { FieldValue } from '../../index.js';

export function toText(value: FieldValue): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Values that JSON cannot hold become strings: bytes, NaN, the infinities and -0. */
export function toJson(record: object): string {
  const isPlain = (value: unknown): boolean =>
    typeof value === 'number' ? Number.isFinite(value) && !Object.is(value, -0) : !(value instanceof Uint8Array);
  if (Object.values(record).every(isPlain)) return JSON.stringify(record);
  const entries = Object.entries(record).map(([name, value]) => [name, isPlain(value) ? value : toText(value)]);
  return JSON.stringify(Object.fromEntries(entries));
}

/** The total length of a record's text and bytes. */
export function lengthOf(record: Record<string, FieldValue>): number {
  let length = 0;
  for (const name in record) {
    const value = record[name];
    if (typeof value === 'string' || value instanceof Uint8Array) length += value.length;
  }
  return length;
}
