// Changing one entity's values. A write checks and claims all that it needs before it writes anything.

import { readBody, readNumber, writeNumber } from '../entities/page.js';
import { Cluster, ClusterByte, LOOSE_WRITES_PER_LANE } from '../layout/clusters.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import { Placed } from '../layout/scratch.js';
import { KeyChanges } from '../lookups/key-changes.js';
import type { Archetype } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import { checkBody } from '../schema/geometry.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { claimLane, releaseClaim, relocate } from './migration.js';
import { dropUnchangedBlobs, storeBlobs } from './row-blobs.js';
import { logEdits } from './undo.js';
import { noteColumnWrite, noteRareWrite } from './write-notes.js';

/** What one write adds to the next tick's upkeep budget, in entities. */
const WRITE_WORK = 1;

/**
 * Works out an entity's body after a move, in `arena.body`, and returns its `Placed` bits. A z of NaN keeps the old z.
 */
export function planMove({ arena }: Store, location: number, x: number, y: number, z: number): number {
  const { body } = arena;
  body[0] = x;
  body[1] = y;
  body[2] = z;
  return arena.kernels.planMove(clusterAt(location), laneAt(location));
}

/** `planMove`, which refuses a bad body. */
export function planCheckedMove(store: Store, location: number, x: number, y: number, z: number): number {
  const placed = planMove(store, location, x, y, z);
  checkBody(store.arena, store.tableOf(clusterAt(location)), store.arena.body);
  return placed;
}

/** Writes `store.row` to the entity at a location. */
export function set(store: Store, table: Archetype, id: number, location: number): void {
  const { arena, row } = store;
  store.beginWrite();
  row.checkIdIs(id);
  if (store.undoLog !== undefined) logEdits(store, store.undoLog, [location], row.givenColumns(table));
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  let placed = 0;
  let destination = 0;
  if (row.givenGeometry !== 0) {
    readBody(arena, table, cluster, lane, arena.body);
    row.overlay(table, arena.body);
    checkBody(arena, table, arena.body);
    placed = arena.kernels.compareBody(cluster, lane);
    destination = claimIfAway(store, table, location, placed);
  }
  const keys = row.hasKey(table) ? new KeyChanges(store, table) : undefined;
  if (row.hasBlobs || keys !== undefined) {
    try {
      keys?.claimForEdits([id], [location], row.keyOf);
      dropUnchangedBlobs(store, table, cluster, lane);
      storeBlobs(store, table);
    } catch (error) {
      keys?.release();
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
    noteColumnWrite(store, cluster, column);
    if (column.kind >= Kind.string) {
      store.blobs.free(before);
      noteRareWrite(store, cluster);
    }
    if (column.kind === Kind.category) {
      store.clusters.addCategory(cluster, after);
      countLooseWrite(store, cluster);
    }
  }
  if (placed & Placed.resized) noteColumnWrite(store, cluster, table.geometry[table.axes]);
  commitBody(store, table, location, placed, destination);
  keys?.commit();
}

/**
 * Claims a new lane if `arena.body` is outside its cluster's home, and otherwise returns 0. An unchanged body always
 * keeps its lane, or an open cursor could miss it. Throws OUT_OF_MEMORY.
 */
export function claimIfAway(store: Store, table: Archetype, location: number, placed: number): number {
  return placed & Placed.away && placed & Placed.columns ? claimLane(store, table, clusterAt(location)) : 0;
}

/** Gives an entity the body in `arena.body`, in its own lane or in the one claimed for it. */
export function commitBody(store: Store, table: Archetype, location: number, placed: number, claim: number): void {
  if (!(placed & Placed.columns)) return;
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  store.changes.markLane(cluster, lane);
  countLooseWrite(store, cluster);
  if (claim !== 0) relocate(store, table, cluster, lane, claim);
  else store.arena.kernels.placeBody(cluster, lane);
}

/** Gives an entity the body in `arena.body`, in a space other than its own. If it throws, nothing has changed. */
export function moveToSpace(store: Store, location: number, space: Space): void {
  const cluster = clusterAt(location);
  const table = store.tableOf(cluster);
  const from = store.spaces.of(cluster);
  commitBody(store, table, location, Placed.moved, claimLane(store, table, cluster, space));
  store.countEntities(table, -1, from);
  store.countEntities(table, 1, space);
}

/** Single writes only ever widen a box, so enough of them queue it for a refit. */
export function countLooseWrite(store: Store, cluster: number): void {
  const { i32, u8 } = store.arena;
  store.repairQueue.earn(WRITE_WORK);
  if (++u8[cluster * 4 + ClusterByte.looseWrites] > i32[cluster + Cluster.capacity] * LOOSE_WRITES_PER_LANE)
    store.repairQueue.add(cluster);
}
