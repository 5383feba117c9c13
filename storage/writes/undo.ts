// What each kind of write adds to a transaction's log: the step that undoes it, and the memory that the step may need.

import { entityCount, idAt, readNumber } from '../entities/page.js';
import type { UndoLog } from '../entities/undo-log.js';
import { History } from '../history/history.js';
import { Limit } from '../layout/clusters.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import { INSERT_WORDS } from '../space/cluster-index.js';
import type { Store } from '../store.js';
import { EarlierEntities } from './earlier-entities.js';
import { despawn } from './lifecycle.js';

/** A cluster's header, its entry in an index, and a cell with the squares above it. */
const CLUSTER_WORDS = 512;
/** An entry in the directory and the filing tree, and a share of a split. */
const ENTITY_WORDS = 32;
/** An entry of a look-up, in a node that may be half full. */
const KEY_WORDS = 16;
/** The rest of a string's last granule. */
const BLOB_WORDS = 16;
/** New pages for the first few entities that an undo puts back in a full one. */
const SPARE_PAGES = 2;
/** A cluster's share of its space's maps, while they double. */
const MAP_WORDS = 96;
/** A space's record, or a table's record in it. */
const RECORD_WORDS = 64;
/** A `moveMany` is logged this many rows at a time, so that its lists of locations stay small. */
const MOVES_A_STEP = 1024;

/** Making a cluster asks for one free block that is far larger than it uses, so a reserve starts with such a block. */
function reserve({ widestLaneBytes }: Store, log: UndoLog, words: number): void {
  if (log.reserve.isEmpty)
    log.reserve.add(INSERT_WORDS + SPARE_PAGES * (CLUSTER_WORDS + (widestLaneBytes * Limit.lanes) / 4));
  log.reserve.add(words);
}

/**
 * Sets aside about what it would take to write these columns again, in a page that may have to double for it. Throws
 * OUT_OF_MEMORY.
 */
function reserveForRewrite(store: Store, log: UndoLog, location: number, columns: readonly Column[]): void {
  const { arena } = store;
  const cluster = clusterAt(location);
  const table = store.tableOf(cluster);
  let words = 0;
  let isFiled = false;
  for (const column of columns) {
    isFiled ||= column.kind === Kind.geometry;
    if (table.lookupColumns.length > 0 && table.lookupColumns.includes(column)) words += KEY_WORDS;
    const blob = column.kind >= Kind.string ? readNumber(arena, cluster, laneAt(location), column) : 0;
    if (blob !== 0) words += BLOB_WORDS + (store.blobs.byteLengthAt(blob) >> 2);
  }
  if (isFiled || columns === table.columns) {
    words += ENTITY_WORDS + ((table.laneBytes + table.hotLaneBytes) >> 1);
    if (entityCount(arena.i32, cluster) === 1) words += CLUSTER_WORDS;
  }
  if (words > 0) reserve(store, log, words);
}

/** Call it before a space with this many clusters in memory is dropped. Throws OUT_OF_MEMORY. */
export function reserveForRevival(store: Store, log: UndoLog, clusterCount: number): void {
  reserve(store, log, (store.tables.length + 1) * RECORD_WORDS + clusterCount * MAP_WORDS);
}

/** Call it before these columns are written, in one or more entities of one table. Throws OUT_OF_MEMORY. */
export function logEdits(store: Store, log: UndoLog, locations: readonly number[], columns: readonly Column[]): void {
  for (const location of locations) reserveForRewrite(store, log, location, columns);
  const earlier = new EarlierEntities(store, locations, columns);
  log.onUndo(() => earlier.rewrite());
}

export function logMove(store: Store, log: UndoLog, location: number): void {
  logEdits(store, log, [location], store.tableOf(clusterAt(location)).geometry);
}

/** `entries` are the words in the directory of different entities, of any tables. It skips those that are 0. */
export function logMoves(store: Store, log: UndoLog, entries: Int32Array): void {
  for (let start = 0; start < entries.length; start += MOVES_A_STEP) {
    const byTable = new Map<Archetype, number[]>();
    for (const entry of entries.subarray(start, start + MOVES_A_STEP)) {
      if (entry === 0) continue;
      const location = store.arena.i32[entry];
      const table = store.tableOf(clusterAt(location));
      const locations = byTable.get(table) ?? [];
      locations.push(location);
      byTable.set(table, locations);
    }
    for (const [{ geometry }, locations] of byTable) logEdits(store, log, locations, geometry);
  }
}

/** Call it once nothing else can stop the despawn, while the entity is still whole. Throws OUT_OF_MEMORY. */
export function logDespawn(store: Store, log: UndoLog, location: number): void {
  const table = store.tableOf(clusterAt(location));
  reserveForRewrite(store, log, location, table.columns);
  const earlier = new EarlierEntities(store, [location], table.columns);
  log.onUndo(() => earlier.respawn());
  History.of(store).logDespawn(table, idAt(store.arena, clusterAt(location), laneAt(location)), log);
}

/** Call it once the entities exist. It keeps `ids`. */
export function logSpawns(store: Store, log: UndoLog, ids: Iterable<number>): void {
  log.onUndo(() => {
    for (const id of ids) despawn(store, id);
  });
}
