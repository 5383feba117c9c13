// Ghosts are other shards' entities. Each table has a twin for them, with the same ordinal and columns but with clusters
// of its own. So whatever reads by position or by id sees them, and whatever goes through a table's clusters does not.

import { wordColumn } from '../entities/page.js';
import type { Values } from '../entities/row.js';
import { Lane } from '../layout/clusters.js';
import { TableRecord } from '../layout/globals.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import { MoveRecord } from '../layout/write-records.js';
import { Archetype } from '../schema/archetype.js';
import { centerOf } from '../schema/geometry.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { set } from './edits.js';
import { despawn, listIds, spawn } from './lifecycle.js';
import { MoveRecords, writeMoveRecord, writeRecordedMoves } from './pending-moves.js';
import { teleport } from './space-changes.js';

/** The memory of this many moves is fetched together. */
const CHUNK_MOVES = 64;
/** For each move of a chunk, its word in the directory, and what that holds. */
const entries = new Int32Array(CHUNK_MOVES);
const locations = new Int32Array(CHUNK_MOVES);

/** One of some `GhostMoves`. */
export const enum GhostMove {
  id = 0,
  /** A number for each axis. */
  center = 1,
}

/** Moves of circles, or of spheres. */
export interface GhostMoves {
  /** A `GhostMove` starts at each multiple of `stride` before `end`. */
  readonly numbers: Float64Array;
  readonly stride: number;
  readonly end: number;
  readonly axes: number;
}

/** A worker passes the addresses of the twins' records, by ordinal. */
export function addGhostTables(store: Store, records?: readonly number[]): void {
  const { arena, heap } = store;
  for (const table of store.tables) {
    const { name, ordinal } = table;
    const schema = { ...table.schema, persist: false, unique: [], index: [] };
    const record = records?.[ordinal] ?? heap.allocateZeroed(TableRecord.words);
    store.ghostTables[ordinal] = new Archetype(name, schema, ordinal, record, arena, heap, table);
  }
}

/** Removes the ghosts of one space, or of all, and returns how many there were. No transaction brings them back. */
export function despawnGhosts(store: Store, only?: Space): number {
  const { undoLog } = store;
  const ids = store.ghostTables.flatMap((table) => listIds(store, store.listClusters(table, only)));
  store.undoLog = undefined;
  try {
    for (const id of ids) despawn(store, id);
  } finally {
    store.undoLog = undoLog;
  }
  return ids.length;
}

export function despawnGhost(store: Store, id: number): void {
  if (store.isGhost(id)) despawn(store, id);
}

/**
 * Writes `store.row` to a ghost. One that is not here is spawned only if `isWhole`, which says that the row has every
 * column. A row that jumps has every coordinate. It leaves an owned entity alone.
 */
export function updateGhost(
  store: Store,
  table: Archetype,
  space: Space,
  id: number,
  isWhole: boolean,
  isJump: boolean,
): void {
  const { directory } = store;
  let location = isWhole ? directory.find(id) : store.arena.i32[directory.entryOf(id)];
  const present = location === 0 ? undefined : store.tableOf(clusterAt(location));
  if (present === table) {
    if (isJump || (isWhole && store.spaces.of(clusterAt(location)) !== space))
      location = teleportToRow(store, table, space, id);
    set(store, table, id, location);
  } else if (isWhole && present?.isGhost !== false) {
    if (present !== undefined) despawn(store, id);
    spawn(store, table, space);
  }
}

/** Teleports an entity to the place in `store.row`, and returns its new location. */
function teleportToRow(store: Store, table: Archetype, space: Space, id: number): number {
  const center = (axis: number): number => centerOf(table, store.row.numbers, axis);
  teleport(store, id, space, center(0), center(1), table.axes === 3 ? center(2) : undefined);
  return store.directory.find(id);
}

/** It passes over `ignored` ids, and those of no ghost of that shape. */
export function moveGhosts(store: Store, moves: GhostMoves, ignored: ReadonlySet<number>): void {
  store.beginWrite();
  store.workspace.use('moving ghosts', () => {
    for (let start = 0; start < moves.end; start += CHUNK_MOVES * moves.stride) {
      writeRecordedMoves(store, recordMoves(store, moves, start, ignored));
    }
  });
}

function holdsRoundGhosts(table: Archetype, axes: number): boolean {
  return table.isGhost && !table.isBox && table.axes === axes;
}

/** Makes the records of a chunk of moves, and returns where they end. Its passes are short, so their cache misses overlap. */
function recordMoves(store: Store, moves: GhostMoves, start: number, ignored: ReadonlySet<number>): number {
  const { numbers, stride, axes } = moves;
  const { i32 } = store.arena;
  const count = Math.min((moves.end - start) / stride, CHUNK_MOVES);
  for (let n = 0; n < count; n++) entries[n] = store.directory.entryOf(numbers[start + n * stride + GhostMove.id]);
  for (let n = 0; n < count; n++) locations[n] = i32[entries[n]];
  let record: number = MoveRecords.first;
  let checked = 0;
  for (let n = 0, at = start; n < count; n++, at += stride) {
    if (locations[n] === 0 || (ignored.size > 0 && ignored.has(numbers[at + GhostMove.id]))) continue;
    const cluster = clusterAt(locations[n]);
    if (cluster !== checked && !holdsRoundGhosts(store.tableOf(cluster), axes)) continue;
    checked = cluster;
    const center = at + GhostMove.center;
    const z = axes === 3 ? numbers[center + 2] : Number.NaN;
    writeMoveRecord(store, record, entries[n], numbers[center], numbers[center + 1], z);
    record += MoveRecord.words;
  }
  return record;
}

/**
 * Spawns an entity in place of its ghost, or a ghost in place of the entity. It keeps its age and its last jump, so that
 * observers, history and queued commands take it for the same one.
 */
export function respawn(store: Store, table: Archetype, space: Space, values: Values): void {
  const id = values.id as number;
  const bornAt = (location: number): number =>
    wordColumn(store.arena.i32, clusterAt(location), Lane.bornAt) + laneAt(location);
  store.beginWrite();
  store.row.putAll(table, values);
  let location = store.directory.find(id);
  const before = location === 0 ? undefined : store.tableOf(clusterAt(location));
  const isItsGhost = before?.isGhost === true && before.original === table.original;
  if (isItsGhost && !space.isHidden && store.spaces.of(clusterAt(location)) !== space)
    location = teleportToRow(store, table, space, id);
  const isSame = before?.original === table.original && store.spaces.of(clusterAt(location)) === space;
  const [born, jumpMark] = isSame ? [store.arena.i32[bornAt(location)], store.jumps.markOf(id)] : [];
  // An owned entity with that id is never replaced by another: `spawn` refuses.
  if (before?.isGhost || table.isGhost) despawn(store, id);
  spawn(store, table, space);
  if (born === undefined || jumpMark === undefined) return;
  store.arena.i32[bornAt(store.directory.find(id))] = born;
  store.arena.pastLimit(() => store.jumps.restore(id, jumpMark));
}
