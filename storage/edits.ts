// Changing one entity: `move` and `set`. Each checks and claims all that it needs before it writes anything.

import { type Archetype, Kind } from './archetype.js';
import type { Arena } from './arena.js';
import { centerBody, checkBody } from './geometry.js';
import { clusterAt, laneAt } from './lanes.js';
import { Cluster, Flag, Lane, Placed } from './layout.js';
import { claimLane, releaseClaim, relocate } from './migration.js';
import { readBody, readNumber, wordColumn, writeNumber } from './page.js';
import { dropUnchangedBlobs, storeBlobs } from './row-blobs.js';
import type { Store } from './store.js';

/** Repair work that a write earns. */
const WRITE_WORK = 1;
/** A cluster is refitted after this many single writes for each of its lanes. */
const WEAR_PER_LANE = 2;
/** A cluster that overhangs more than hysteresis explains widens every query, so it is refitted at once. */
const NOTABLE_REACH_CLASS = 8;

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
    noteMove(store, cluster, lane, placed & Placed.columns);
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
  if (changedColumns !== 0) noteMove(store, cluster, lane, changedColumns);
  if (destination !== 0) relocate(store, table, cluster, lane, destination);
  else if (changedColumns !== 0) store.clusters.placeBody(cluster, lane);
}

function noteMove(store: Store, cluster: number, lane: number, changedColumns: number): void {
  store.changes.markLane(cluster, lane);
  wear(store, cluster);
  if (!store.stampsParts) return;
  if (changedColumns & Placed.moved) stampLane(store, cluster, lane, Lane.movedAt);
  if (changedColumns & Placed.resized) stampLane(store, cluster, lane, Lane.resizedAt);
}

export function stampLane(store: Store, cluster: number, lane: number, offset: number): void {
  const { i32 } = store.arena;
  i32[wordColumn(i32, cluster, offset) + lane] = store.clock.stamp;
}

/** Single writes only ever widen a box, so enough of them queue it for a refit. */
export function wear(store: Store, cluster: number): void {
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
