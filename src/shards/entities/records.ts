// Whole entities as plain data, which is how they are handed off.

import { fail } from '../../../storage/base/errors.js';
import { readEntity } from '../../../storage/entities/values.js';
import { clusterAt } from '../../../storage/layout/lanes.js';
import { respawn } from '../../../storage/writes/ghosts.js';
import { declareSpace } from '../../../storage/writes/space-changes.js';
import type { PersistentTables } from '../../persistent/persistent-tables.js';
import type { World } from '../../world/world.js';
import type { EntityRecord } from '../realm/protocol.js';

/** Only a persistent world has versions of tables. */
type Versioned = World & { readonly catalog?: PersistentTables };

export function tableVersion({ catalog }: Versioned, table: string): number {
  return catalog?.versionOf(table) ?? 0;
}

export function readRecord(world: World, id: number): EntityRecord {
  const { store } = world;
  const location = store.directory.require(id);
  const table = store.tableOf(clusterAt(location));
  const { name: space, parkedFrom } = store.spaces.of(clusterAt(location));
  return {
    id,
    table: table.name,
    version: tableVersion(world, table.name),
    space,
    returnsTo: parkedFrom === undefined ? undefined : store.spaces.named(parkedFrom)?.name,
    values: readEntity(store, table, id, location),
  };
}

/** Makes the entity this shard's own, or a ghost, in place of whichever it is now. */
export function writeRecord(world: Versioned, record: EntityRecord, asGhost: boolean): void {
  const { store } = world;
  const { archetype } =
    world.findTable(record.table) ??
    fail('SCHEMA_MISMATCH', `entity ${record.id} has arrived for a table '${record.table}', which is gone`);
  const table = asGhost ? store.ghostTables[archetype.ordinal] : archetype;
  const values = world.catalog?.upgradeRow(archetype, record.values, record.version) ?? record.values;
  if (record.returnsTo !== undefined) declareSpace(store, record.returnsTo);
  respawn(store, table, declareSpace(store, record.space), values);
}
