// Reads the values of look-up fields straight from a region's records, for entities that are not in memory.

import type { KeyValue } from '../../lookups/keys.js';
import type { Column } from '../../schema/archetype.js';
import { COLUMN_ARRAYS, FIELD_TYPES, Kind } from '../../schema/field-types.js';
import { ID_BYTES, type Layout } from './layouts.js';
import type { Rows } from './region-reader.js';

/** A value for each of the source's entities. Undefined if the field was added after they were saved. */
export function readSavedKeys({ columns, rowBytes }: Layout, source: Rows, wanted: Column): KeyValue[] | undefined {
  const { record, offset, storedCount, rows, count } = source;
  let at = offset + ID_BYTES * storedCount;
  let blobsAt = offset + rowBytes * storedCount;
  for (const { type, bytes, column } of columns) {
    const stored: KeyValue[] = [];
    if (column.kind >= Kind.string) {
      for (const length of record.i32.subarray(at / 4, at / 4 + storedCount)) {
        if (column === wanted) stored.push(record.u8.toString('utf16le', blobsAt, blobsAt + length));
        blobsAt += length;
      }
    } else if (column === wanted)
      stored.push(...Array.from(new COLUMN_ARRAYS[FIELD_TYPES[type].type](record.u8.buffer, at, storedCount)));
    if (column === wanted) return Array.from(rows.subarray(0, count), (row) => stored[row]);
    at += bytes * storedCount;
  }
  return undefined;
}
