// Whole entities as plain data, which is how they are handed off.

import { fail } from '../../../storage/base/errors.js';
import { readEntity } from '../../../storage/entities/values.js';
import { clusterAt } from '../../../storage/layout/lanes.js';
import { respawn } from '../../../storage/writes/ghosts.js';
import { declareSpace } from '../../../storage/writes/space-changes.js';
import type { World } from '../../world/world.js';
import type { EntityRecord } from '../realm/protocol.js';

export function readRecord({ store }: World, id: number): EntityRecord {
  const location = store.directory.require(id);
  const table = store.tableOf(clusterAt(location));
  const { name: space } = store.spaces.of(clusterAt(location));
  return { id, table: table.name, space, values: readEntity(store, table, id, location) };
}

/** Makes the entity this shard's own, or a ghost, in place of whichever it is now. */
export function writeRecord(world: World, record: EntityRecord, asGhost: boolean): void {
  const { store } = world;
  const { archetype } =
    world.findTable(record.table) ??
    fail('SCHEMA_MISMATCH', `entity ${record.id} has arrived for a table '${record.table}', which is gone`);
  const table = asGhost ? store.ghostTables[archetype.ordinal] : archetype;
  respawn(store, table, declareSpace(store, record.space), record.values);
}
