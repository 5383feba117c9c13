// Whole entities as plain data, which is how they are handed off.

import { fail } from '../../../storage/base/errors.js';
import { readEntity } from '../../../storage/entities/values.js';
import { clusterAt } from '../../../storage/layout/lanes.js';
import type { Archetype } from '../../../storage/schema/archetype.js';
import { NOWHERE_NAME } from '../../../storage/space/space.js';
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

function tableOf(world: World, { id, table }: EntityRecord): Archetype {
  const found = world.findTable(table);
  return found?.archetype ?? fail('SCHEMA_MISMATCH', `entity ${id} has arrived for a table '${table}', which is gone`);
}

/** For an entity that left its shard before the realm was upgraded. */
export function upgradeRecord(world: Versioned, record: EntityRecord): EntityRecord {
  const table = tableOf(world, record);
  const values = world.catalog?.pastMigrations.catchUp(table, record.values, record.version) ?? record.values;
  // An entity that gains or loses its position has no space to keep.
  const keepsSpace = table.isPlaceless === (record.space === NOWHERE_NAME);
  return keepsSpace ? { ...record, values } : { ...record, values, space: 'main', returnsTo: undefined };
}

/** Makes the entity this shard's own, or a ghost, in place of whichever it is now. */
export function writeRecord(world: World, record: EntityRecord, asGhost: boolean): void {
  const { store } = world;
  const archetype = tableOf(world, record);
  const table = asGhost ? store.ghostTables[archetype.ordinal] : archetype;
  if (record.returnsTo !== undefined) declareSpace(store, record.returnsTo);
  respawn(store, table, declareSpace(store, record.space), record.values);
}
