// Reading and writing one entity at a time.

import { type Archetype, type Column, Kind } from './archetype.js';
import type { Arena } from './arena.js';
import { fail } from './errors.js';
import { centerBody, checkBody } from './geometry.js';
import { clusterAt, highBit, laneAt, lowBit, lowestBit } from './lanes.js';
import { Cluster, Flag, Lane, Placed } from './layout.js';
import { claimLane, releaseClaim, relocate, vacate } from './migration.js';
import { doubleColumn, forEachLane, readBody, readNumber, wordColumn, writeNumber } from './page.js';
import { DEFAULT_CATEGORY } from './row.js';
import type { Store } from './store.js';

/** What a column of any type reads as. */
export type FieldValue = number | boolean | string | Uint8Array;

/** Repair work that a write earns: a spawn may have to be filed twice more before its cell settles. */
export const SPAWN_WORK = 3;
const WRITE_WORK = 1;
/** A cluster is refitted after this many single writes for each of its lanes. */
const WEAR_PER_LANE = 2;
/** A cluster that overhangs more than hysteresis explains widens every query, so it is refitted at once. */
const NOTABLE_REACH_CLASS = 8;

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

/** Puts the centre of `arena.body` at x, y and z. It is then still to be checked. */
function recenter(arena: Arena, table: Archetype, x: number, y: number, z: number | undefined): void {
  centerBody(arena, table, arena.body, 0, x);
  centerBody(arena, table, arena.body, 1, y);
  if (z !== undefined && (table.axes === 3 || !Number.isFinite(z))) centerBody(arena, table, arena.body, 2, z);
}

/** Turns `arena.body` into the checked body that it would be with its centre at x, y and z. */
export function stageMove({ arena }: Store, table: Archetype, x: number, y: number, z: number | undefined): void {
  recenter(arena, table, x, y, z);
  checkBody(arena, table, arena.body);
}

export function move(store: Store, id: number, x: number, y: number, z: number | undefined): void {
  const { arena } = store;
  store.trim();
  store.beginWrite();
  const location = store.directory.require(id);
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const table = store.tableOf(cluster);
  readBody(arena, table, cluster, lane, arena.body);
  recenter(arena, table, x, y, z);
  // A body that is at home is valid, so most moves need no check, unless they are to be rounded.
  if (table.isF32) checkBody(arena, table, arena.body);
  const placed = arena.kernels.placeBodyAtHome(cluster, lane);
  if (placed & Placed.away) {
    checkBody(arena, table, arena.body);
    commitBody(store, table, location, claimIfAway(store, table, location));
  } else if (placed !== 0) {
    noteMove(store, table, cluster, lane, placed & Placed.columns);
    if (placed & Placed.grew) store.index.changed(cluster);
  }
}

/** Writes `store.row` to the entity at a location. */
export function set(store: Store, table: Archetype, id: number, location: number): void {
  const { arena, row } = store;
  store.beginWrite();
  row.checkIdIs(id);
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  let destination = 0;
  if (row.givenGeometry !== 0) {
    readBody(arena, table, cluster, lane, arena.body);
    row.overlay(table, arena.body);
    checkBody(arena, table, arena.body);
    destination = claimIfAway(store, table, location);
  }
  if (table.blobs.length > 0) {
    try {
      dropUnchangedBlobs(store, table, cluster, lane);
      storeBlobs(store, table);
    } catch (error) {
      if (destination !== 0) releaseClaim(store, table, destination);
      throw error;
    }
  }

  for (let index = 0; index < row.givenCount; index++) {
    const column = table.columns[row.given[index]];
    const before = readNumber(arena, cluster, lane, column);
    const after = row.numbers[column.index];
    if (Object.is(before, after)) continue;
    writeNumber(arena, cluster, lane, column, after);
    store.changes.markLane(cluster, lane);
    if (column.stampOffset !== 0) stampLane(store, cluster, lane, column.stampOffset);
    if (column.kind >= Kind.string) store.blobs.free(before);
    if (column.kind === Kind.category) {
      store.clusters.addCategory(cluster, after);
      wear(store, cluster);
    }
  }
  if (row.givenGeometry !== 0) commitBody(store, table, location, destination);
}

/**
 * Claims a lane for `arena.body` if it may not stay in its cluster, and otherwise returns 0. An entity whose body
 * stays the same keeps its lane, wherever that is, or a walk could miss it. Throws OUT_OF_MEMORY.
 */
export function claimIfAway(store: Store, table: Archetype, location: number): number {
  const placed = store.arena.kernels.compareBody(clusterAt(location), laneAt(location));
  return placed & Placed.away && placed & Placed.columns ? claimLane(store, table, clusterAt(location)) : 0;
}

/** Gives an entity the body in `arena.body`, in its own lane or in the one claimed for it. */
export function commitBody(store: Store, table: Archetype, location: number, destination: number): void {
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const changedColumns = store.arena.kernels.compareBody(cluster, lane) & Placed.columns;
  if (changedColumns !== 0) noteMove(store, table, cluster, lane, changedColumns);
  if (destination !== 0) relocate(store, table, cluster, lane, destination);
  else if (changedColumns !== 0) store.clusters.placeBody(cluster, lane);
}

function noteMove(store: Store, table: Archetype, cluster: number, lane: number, changedColumns: number): void {
  store.changes.markLane(cluster, lane);
  wear(store, cluster);
  for (let rest = store.stampsParts ? changedColumns : 0; rest !== 0; rest &= rest - 1) {
    stampLane(store, cluster, lane, table.geometry[lowestBit(rest)].stampOffset);
  }
}

function stampLane(store: Store, cluster: number, lane: number, offset: number): void {
  const { i32 } = store.arena;
  i32[wordColumn(i32, cluster, offset) + lane] = store.clock.stamp;
}

/** Single writes only ever widen a box, so enough of them queue it for a refit. */
function wear(store: Store, cluster: number): void {
  const { i32 } = store.arena;
  store.repairQueue.earn(WRITE_WORK);
  if (
    ++i32[cluster + Cluster.wear] > i32[cluster + Cluster.capacity] * WEAR_PER_LANE ||
    i32[cluster + Cluster.reachClass] >= NOTABLE_REACH_CLASS ||
    i32[cluster + Cluster.flags] & Flag.oversized
  ) {
    store.repairQueue.add(cluster);
  }
}

function dropUnchangedBlobs(store: Store, table: Archetype, cluster: number, lane: number): void {
  const { row } = store;
  for (let index = row.givenCount - 1; index >= 0; index--) {
    const column = table.columns[row.given[index]];
    if (column.kind < Kind.string) continue;
    const stored = readNumber(store.arena, cluster, lane, column);
    if (store.blobs.equals(stored, row.blobs[column.index])) row.given[index] = row.given[--row.givenCount];
  }
}

/** Stores all of the row's strings and bytes, or none. */
function storeBlobs(store: Store, table: Archetype): void {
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

function freeBlobs(store: Store, table: Archetype, cluster: number, lane: number): void {
  for (const column of table.blobs) store.blobs.free(readNumber(store.arena, cluster, lane, column));
}
