// Spawning and despawning one entity at a time.

import { fail } from '../base/errors.js';
import { forEachLane, idAt, wordColumn, writeNumber } from '../entities/page.js';
import { DEFAULT_CATEGORY } from '../entities/row.js';
import { Lane } from '../layout/clusters.js';
import { clusterAt, highBit, laneAt, lowBit } from '../layout/lanes.js';
import { keyChangesFor } from '../lookups/key-changes.js';
import { lookupsOf } from '../lookups/lookup.js';
import type { Archetype } from '../schema/archetype.js';
import { checkBody } from '../schema/geometry.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { countLooseWrite } from './edits.js';
import { claimLane, releaseClaim, vacate } from './migration.js';
import { nowhereFor, pointOfId } from './placeless.js';
import { freeBlobs, storeBlobs } from './row-blobs.js';
import { logDespawn, logSpawns } from './undo.js';

export function checkUnused(store: Store, id: number): void {
  if (store.directory.find(id) !== 0) fail('DUPLICATE_ID', `entity ${id} already exists`);
}

/** What a spawn adds to the next tick's upkeep budget. The entity may be moved twice more as its cell fills up. */
const SPAWN_WORK = 3;

/** Spawns `store.row`. */
export function spawn(store: Store, table: Archetype, asked: Space = store.spaces.main): number {
  const { arena, row, directory, ids } = store;
  if (table.isDropped) fail('INVALID_OPTION', `table '${table.name}' has been dropped`);
  store.trim();
  store.beginWrite();
  row.completeBody(table);
  for (let index = 0; index < table.geometryCount; index++) arena.body[index] = row.numbers[index];
  checkBody(arena, table, arena.body);
  const id = row.id === undefined ? ids.offer(1) : ids.checkChosen(row.id);
  if (row.id !== undefined) checkUnused(store, id);
  const space = table.isPlaceless ? nowhereFor(store, table, asked) : asked;
  if (table.isPlaceless) for (const axis of [0, 1]) arena.body[axis] = pointOfId(store, id, axis);
  const entry = directory.prepare(id);
  const keys = keyChangesFor(store, table);
  let location = 0;
  try {
    keys?.claimForSpawns([id], row.keyOf);
    location = claimLane(store, table, 0, space);
    if (row.hasBlobs) storeBlobs(store, table);
  } catch (error) {
    keys?.release();
    if (location !== 0) releaseClaim(store, table, location);
    directory.remove(id);
    throw error;
  }
  arena.i32[entry] = location;
  arena.kernels.writeId(clusterAt(location), laneAt(location), id);
  writeSpawned(store, table, clusterAt(location), laneAt(location));
  ids.markIssued(id);
  store.countEntities(table, 1, space);
  store.repairQueue.earn(SPAWN_WORK);
  if (store.undoLog !== undefined) logSpawns(store, store.undoLog, [id]);
  return id;
}

/** Writes `store.row` and `arena.body` to a claimed lane. */
function writeSpawned(store: Store, table: Archetype, cluster: number, lane: number): void {
  const { arena, row, clusters } = store;
  const { fields, columns } = table;
  const categoryAt = wordColumn(arena.i32, cluster, Lane.category) + lane;
  arena.i32[categoryAt] = DEFAULT_CATEGORY;
  for (let index = 0; index < fields.length; index++) writeNumber(arena, cluster, lane, fields[index], 0);
  for (let index = 0; index < row.givenCount; index++) {
    writeNumber(arena, cluster, lane, columns[row.given[index]], row.numbers[row.given[index]]);
  }
  arena.kernels.placeSpawn(cluster, lane, store.clock.stamp);
  clusters.addCategory(cluster, arena.i32[categoryAt]);
  store.commits.clusterWritten(cluster);
}

/** False if there is no such entity. `hasKeys` is false after `clearLookups` of its table. */
export function despawn(store: Store, id: number, hasKeys = true): boolean {
  store.trim();
  store.beginWrite();
  const location = store.directory.find(id);
  if (location === 0) return false;
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const table = store.tableOf(cluster);
  const keys = hasKeys ? keyChangesFor(store, table) : undefined;
  keys?.claimForDespawn(id, location);
  if (store.undoLog !== undefined) logDespawn(store, store.undoLog, location);
  keys?.commit();
  if (table.blobs.length > 0) freeBlobs(store, table, cluster, lane);
  store.directory.remove(id);
  store.commits.despawned(table, id);
  store.jumps.forget(id);
  store.countEntities(table, -1, store.spaces.of(cluster));
  countLooseWrite(store, cluster);
  vacate(store, table, cluster, lowBit(lane), highBit(lane));
  return true;
}

/** Far cheaper than taking out each entity's keys, but it cannot be undone. */
export function clearLookups(store: Store, table: Archetype): void {
  // Saved look-ups go by the table's name, which a new table may have taken.
  if (table.isDropped) return;
  for (const { tree } of lookupsOf(store, table)) tree.nodes.clear();
}

/** One by one. In a persistent world, call it in a transaction or for a table with no cold entities. */
export function despawnTable(store: Store, table: Archetype): void {
  store.beginWrite();
  const ids: number[] = [];
  store.forEachPart(table, (clusters) => listIds(store, clusters, ids));
  const mayBeUndone = store.undoLog !== undefined;
  if (!mayBeUndone) clearLookups(store, table);
  for (const id of ids) despawn(store, id, mayBeUndone);
}

/** Adds the ids of some loaded clusters to a list, and returns the list. */
export function listIds({ arena }: Store, clusters: Iterable<number>, ids: number[] = []): number[] {
  for (const cluster of clusters) forEachLane(arena.i32, cluster, (lane) => ids.push(idAt(arena, cluster, lane)));
  return ids;
}

export function despawnAll(store: Store): void {
  store.beginWrite();
  for (const table of store.tables) {
    for (const cluster of store.clusters.list(table).reverse()) {
      if (table.blobs.length > 0)
        forEachLane(store.arena.i32, cluster, (lane) => freeBlobs(store, table, cluster, lane));
      vacate(store, table, cluster, -1, -1);
    }
    store.countEntities(table, -store.sizeOf(table));
    clearLookups(store, table);
  }
  for (const space of store.spaces.others.values()) store.spaces.release(space);
  store.jumps.clear();
  store.directory.clear();
}
