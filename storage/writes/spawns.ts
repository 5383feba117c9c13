// Spawning and despawning one entity at a time.

import { fail } from '../base/errors.js';
import { outOfLine } from '../base/out-of-line.js';
import { forEachLane, idAt } from '../entities/page.js';
import type { Archetype } from '../schema/archetype.js';
import { checkBody } from '../schema/geometry.js';
import type { Store } from '../store.js';
import { claimLane, releaseClaim, vacate } from './migration.js';
import { freeBlobs, storeBlobs } from './row-blobs.js';

export function checkUnused(store: Store, id: number): void {
  if (store.directory.find(id) !== 0) fail('DUPLICATE_ID', `entity ${id} already exists`);
}

/** Spawns `store.row`. */
export function spawn(store: Store, table: Archetype): number {
  const { arena, row, directory, pendingSpawns } = store;
  const { nextId } = directory;
  const mayWait = pendingSpawns.room > 0 && row.id === undefined && !row.hasBlobs;
  const entry = mayWait ? directory.entryOf(nextId) : 0;
  if (entry === 0) return beginSpawns(store, table);
  row.completeBody(table);
  checkBody(arena, table, row.numbers);
  pendingSpawns.add(table, nextId, entry);
  directory.retireId(nextId);
  return nextId;
}

/** For a spawn that cannot just join those that wait: there are none, or it takes an id, a block of ids or a blob. */
const beginSpawns = outOfLine((store: Store, table: Archetype): number => {
  const { row, directory, pendingSpawns } = store;
  store.trim();
  store.beginWrite();
  row.completeBody(table);
  checkBody(store.arena, table, row.numbers);
  const id = row.id === undefined ? directory.offer(1) : directory.checkChosen(row.id);
  if (row.id !== undefined) checkUnused(store, id);
  const entry = directory.prepare(id);
  if (row.id === undefined && !row.hasBlobs && pendingSpawns.open()) pendingSpawns.add(table, id, entry);
  else spawnNow(store, table, id, entry);
  directory.retireId(id);
  return id;
});

function spawnNow(store: Store, table: Archetype, id: number, entry: number): void {
  let location = 0;
  try {
    location = claimLane(store, table, 0, store.row.numbers);
    if (store.row.hasBlobs) storeBlobs(store, table);
  } catch (error) {
    if (location !== 0) releaseClaim(store, table, location);
    store.directory.remove(id);
    throw error;
  }
  store.pendingSpawns.add(table, id, entry);
  store.pendingSpawns.writeTo(location);
}

export function despawn(store: Store, id: number): boolean {
  return store.pendingDespawns.despawn(id);
}

/** For a table that has no cold entities. */
export function despawnTable(store: Store, table: Archetype): void {
  const { arena } = store;
  store.beginWrite();
  const ids: number[] = [];
  for (const cluster of store.clusters.list(table)) {
    forEachLane(arena.i32, cluster, (lane) => ids.push(idAt(arena, cluster, lane)));
  }
  for (const id of ids) despawn(store, id);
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
  }
  store.directory.clear();
}
