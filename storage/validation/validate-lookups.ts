// Checks each look-up against its table. Of a cold entity it can check only that it is counted, and has no duplicate.

import { fail } from '../base/errors.js';
import { forEachLane, idAt, isUnloaded } from '../entities/page.js';
import { locationOf } from '../layout/lanes.js';
import { readKey } from '../lookups/key-changes.js';
import { compareEntries, type Entry, entryOf } from '../lookups/keys.js';
import { type Lookup, lookupsOf } from '../lookups/lookup.js';
import type { Store } from '../store.js';

export function validateLookups(store: Store): void {
  for (const table of store.tables.filter(({ isDropped }) => !isDropped))
    for (const lookup of lookupsOf(store, table)) validateLookup(store, lookup);
}

function validateLookup(store: Store, lookup: Lookup): void {
  const { table, column, tree } = lookup;
  const refuse = (problem: string): never =>
    fail('CORRUPT', `table '${table.name}': the look-up on ${column.name} ${problem}`);
  let count = 0;
  let last: Entry | undefined;
  tree.forEach((entry) => {
    if (last !== undefined && compareEntries(last, entry) >= 0) refuse(`is out of order at entity ${entry.id}`);
    last = entry;
    count++;
  });
  if (count !== store.sizeOf(table)) refuse(`has ${count} entities, and the table ${store.sizeOf(table)}`);
  const duplicate = lookup.findDuplicate();
  if (duplicate !== undefined) refuse(`repeats the value of entity ${duplicate}`);

  const { arena } = store;
  for (const cluster of store.clusters.list(table).filter((listed) => !isUnloaded(arena.i32, listed))) {
    forEachLane(arena.i32, cluster, (lane) => {
      const id = idAt(arena, cluster, lane);
      if (!tree.has(entryOf(readKey(store, locationOf(cluster, lane), column), id))) refuse(`has lost entity ${id}`);
    });
  }
}
