// Adding look-ups to a saved table, and taking them away.

import { readKey } from '../lookups/key-changes.js';
import { entryOf, type KeyValue } from '../lookups/keys.js';
import { Lookup } from '../lookups/lookup.js';
import { Archetype } from '../schema/archetype.js';
import { lookupKindOf } from '../schema/lookup-fields.js';
import type { FullSchema } from '../schema/schema.js';
import type { SavedWorld } from './saved-world.js';
import { forEachEntity } from './schema-change.js';

/**
 * Makes a table's saved trees those of an upgraded schema. A new look-up reads the whole table. If it throws, as for a
 * repeated value in a field that is to be unique, nothing has changed.
 */
export function upgradeLookups({ store, lookups }: SavedWorld, table: Archetype, schema: FullSchema): void {
  const upgraded = new Archetype(table.name, schema, table.ordinal, table.record, store.arena, store.heap);
  const changed = upgraded.lookupColumns
    .filter(({ name }) => lookupKindOf(schema, name) !== lookupKindOf(table.schema, name))
    .map((column) => new Lookup(upgraded, column, lookups.nodesOf(table.name, column.name)));
  const added = changed.filter(({ column }) => lookupKindOf(table.schema, column.name) === 'absent');
  const valueAt = (location: number, { column, emptyValue }: Lookup): KeyValue => {
    const existing = table.findColumn(column.name);
    return existing === undefined ? emptyValue : readKey(store, location, existing);
  };
  try {
    if (added.length > 0) {
      forEachEntity(store, table, (id, location) => {
        for (const lookup of added) lookup.tree.insert(entryOf(valueAt(location, lookup), id));
      });
    }
    for (const lookup of changed) {
      const id = lookup.findDuplicate();
      if (id !== undefined) lookup.refuseDuplicate(valueAt(store.directory.require(id), lookup), id);
    }
  } catch (error) {
    for (const { tree } of added) tree.nodes.clear();
    throw error;
  }
  for (const { name } of table.lookupColumns)
    if (lookupKindOf(schema, name) === 'absent') lookups.nodesOf(table.name, name).clear();
}
