// Reading, spawning and despawning one entity at a time.

import { type Archetype, type Column, Kind } from './archetype.js';
import { stampLane, wear } from './edits.js';
import { fail } from './errors.js';
import { checkBody } from './geometry.js';
import { clusterAt, highBit, laneAt, lowBit } from './lanes.js';
import { Lane } from './layout.js';
import { claimLane, releaseClaim, vacate } from './migration.js';
import { doubleColumn, forEachLane, readNumber, wordColumn, writeNumber } from './page.js';
import { DEFAULT_CATEGORY } from './row.js';
import { freeBlobs, storeBlobs } from './row-blobs.js';
import type { Store } from './store.js';

/** What a column of any type reads as. */
export type FieldValue = number | boolean | string | Uint8Array;

/** Repair work that a spawn earns: it may have to be filed twice more before its cell settles. */
const SPAWN_WORK = 3;

export function readField(store: Store, cluster: number, lane: number, column: Column): FieldValue {
  const value = readNumber(store.arena, cluster, lane, column);
  if (column.kind < Kind.bool) return value;
  if (column.kind === Kind.bool) return value !== 0;
  return column.kind === Kind.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
}

export function readEntity(store: Store, id: number, location: number): Record<string, FieldValue> {
  const cluster = clusterAt(location);
  const table = store.tableOf(cluster);
  const entity: Record<string, FieldValue> = { ...table.blankEntity };
  entity.id = id;
  for (const column of table.columns) {
    entity[column.name] = readField(store, cluster, laneAt(location), column);
  }
  return entity;
}

export function checkUnused(store: Store, id: number): void {
  if (store.directory.find(id) !== 0) fail('DUPLICATE_ID', `entity ${id} already exists`);
}

/** Spawns `store.row`. */
export function spawn(store: Store, table: Archetype): number {
  const { arena, row, directory } = store;
  store.trim();
  store.beginWrite();
  row.toBody(table, arena.body);
  checkBody(arena, table, arena.body);
  const id = row.id === undefined ? directory.offer(1) : directory.checkChosen(row.id);
  if (row.id !== undefined) checkUnused(store, id);

  const entry = directory.prepare(id);
  let location = 0;
  try {
    location = claimLane(store, table, 0);
    if (table.blobs.length > 0) storeBlobs(store, table);
  } catch (error) {
    if (location !== 0) releaseClaim(store, table, location);
    directory.remove(id);
    throw error;
  }

  const { i32 } = arena;
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const { columns, fields, stampOffsets } = table;
  i32[entry] = location;
  directory.retireId(id);
  arena.f64[doubleColumn(i32, cluster, Lane.id) + lane] = id;
  const category = wordColumn(i32, cluster, Lane.category) + lane;
  i32[category] = DEFAULT_CATEGORY;
  for (let index = 0; index < fields.length; index++) writeNumber(arena, cluster, lane, fields[index], 0);
  for (let index = 0; index < row.givenCount; index++) {
    writeNumber(arena, cluster, lane, columns[row.given[index]], row.numbers[row.given[index]]);
  }
  stampLane(store, cluster, lane, Lane.bornAt);
  for (let index = 0; index < stampOffsets.length; index++) stampLane(store, cluster, lane, stampOffsets[index]);
  store.arrivals.markLane(cluster, lane);
  store.changes.markLane(cluster, lane);
  store.clusters.placeBody(cluster, lane);
  store.clusters.addCategory(cluster, i32[category]);
  store.countEntities(table, 1);
  store.repairQueue.earn(SPAWN_WORK);
  return id;
}

export function despawn(store: Store, id: number): boolean {
  store.trim();
  store.beginWrite();
  const location = store.directory.find(id);
  if (location === 0) return false;
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const table = store.tableOf(cluster);
  if (table.blobs.length > 0) freeBlobs(store, table, cluster, lane);
  store.directory.remove(id);
  store.pager?.despawned(table, id);
  store.countEntities(table, -1);
  wear(store, cluster);
  vacate(store, table, cluster, lowBit(lane), highBit(lane));
  return true;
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
