// The strings and bytes of one entity, on their way into and out of the heap.

import { readNumber } from '../entities/page.js';
import type { Archetype } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import type { Store } from '../store.js';

export function dropUnchangedBlobs(store: Store, table: Archetype, cluster: number, lane: number): void {
  const { row } = store;
  for (let index = row.givenCount - 1; index >= 0; index--) {
    const column = table.columns[row.given[index]];
    if (column.kind < Kind.string) continue;
    const stored = readNumber(store.arena, cluster, lane, column);
    if (store.blobs.equals(stored, row.blobs[column.index])) row.given[index] = row.given[--row.givenCount];
  }
}

/** Stores all of the row's strings and bytes, or none. */
export function storeBlobs(store: Store, table: Archetype): void {
  const { row, blobs } = store;
  const isBlob = (index: number): boolean => table.columns[row.given[index]].kind >= Kind.string;
  let index = 0;
  try {
    for (; index < row.givenCount; index++) {
      if (isBlob(index)) row.numbers[row.given[index]] = blobs.store(row.blobs[row.given[index]]);
    }
  } catch (error) {
    while (--index >= 0) if (isBlob(index)) blobs.free(row.numbers[row.given[index]]);
    throw error;
  }
}

export function freeBlobs(store: Store, table: Archetype, cluster: number, lane: number): void {
  for (const column of table.blobs) store.blobs.free(readNumber(store.arena, cluster, lane, column));
}
