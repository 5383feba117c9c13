// How a transaction undoes writes to entities: it writes the old values again, and then gives the entity its old
// stamps. To an observer or a queued command, such an entity has at most changed lane, which is no event.

import { entityCount, idAt, readNumber, wordColumn } from '../entities/page.js';
import type { UndoLog } from '../entities/undo-log.js';
import { readField } from '../entities/values.js';
import { History } from '../history/history.js';
import { Lane, Limit } from '../layout/clusters.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import { INSERT_WORDS } from '../space/cluster-index.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { moveToSpace, set } from './edits.js';
import { despawn, spawn } from './lifecycle.js';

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

/** Some of an entity's values and its stamps, from before a write. */
class EarlierEntity {
  readonly id: number;
  private readonly store: Store;
  private readonly ordinal: number;
  private readonly space: Space;
  private readonly jumpMark: number;
  private readonly columns: readonly Column[];
  private readonly values: readonly unknown[];
  /** Clock times and not stamps, since the clock may be rebased before the undo. */
  private readonly bornAt: number;
  private readonly changedAt: number;
  private readonly copiedAt: number;

  constructor(store: Store, location: number, columns: readonly Column[]) {
    const { arena, clock } = store;
    const cluster = clusterAt(location);
    const lane = laneAt(location);
    this.id = idAt(arena, cluster, lane);
    this.store = store;
    this.ordinal = store.tableOf(cluster).ordinal;
    this.space = store.spaces.of(cluster);
    this.jumpMark = store.jumps.markOf(this.id);
    this.columns = columns;
    this.values = columns.map((column) => readField(store, cluster, lane, column));
    this.bornAt = arena.i32[wordColumn(arena.i32, cluster, Lane.bornAt) + lane] + clock.rebasedBy;
    this.changedAt = store.changes.read(cluster, lane) + clock.rebasedBy;
    this.copiedAt = clock.now;
  }

  rewrite(): void {
    const { store, id } = this;
    const location = store.directory.require(id);
    this.fillRow();
    if (store.spaces.of(clusterAt(location)) === this.space) set(store, store.tables[this.ordinal], id, location);
    else {
      // Whatever changes an entity's space logs its whole body.
      store.beginWrite();
      store.row.overlay(store.tables[this.ordinal], store.arena.body);
      moveToSpace(store, location, this.space);
    }
    this.restoreStamps();
  }

  respawn(): void {
    const { store } = this;
    this.fillRow();
    store.row.id = this.id;
    spawn(store, store.tables[this.ordinal], this.space);
    this.restoreStamps();
  }

  private fillRow(): void {
    const { row, tables } = this.store;
    row.clear();
    for (const [index, column] of this.columns.entries()) row.put(tables[this.ordinal], column, this.values[index]);
  }

  private restoreStamps(): void {
    const { arena, clock, changes, directory } = this.store;
    const location = directory.find(this.id);
    const cluster = clusterAt(location);
    const lane = laneAt(location);
    arena.i32[wordColumn(arena.i32, cluster, Lane.bornAt) + lane] = Math.max(clock.stampOf(this.bornAt), 0);
    changes.backdate(cluster, lane, Math.max(clock.stampOf(this.changedAt), 0));
    this.store.jumps.restore(this.id, this.jumpMark);
    History.of(this.store).undone(cluster, lane, this.copiedAt);
  }
}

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
    if (table.lookupColumns.includes(column)) words += KEY_WORDS;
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

/** Call it before these columns of an entity are written. Throws OUT_OF_MEMORY. */
export function logEdit(store: Store, log: UndoLog, location: number, columns: readonly Column[]): void {
  reserveForRewrite(store, log, location, columns);
  const earlier = new EarlierEntity(store, location, columns);
  log.onUndo(() => earlier.rewrite());
}

export function logMove(store: Store, log: UndoLog, location: number): void {
  logEdit(store, log, location, store.tableOf(clusterAt(location)).geometry);
}

/** Call it once nothing else can stop the despawn, while the entity is still whole. Throws OUT_OF_MEMORY. */
export function logDespawn(store: Store, log: UndoLog, location: number): void {
  const { columns } = store.tableOf(clusterAt(location));
  reserveForRewrite(store, log, location, columns);
  const earlier = new EarlierEntity(store, location, columns);
  log.onUndo(() => earlier.respawn());
  History.of(store).logDespawn(store.tableOf(clusterAt(location)), earlier.id, log);
}

/** Call it once the entities exist. It keeps `ids`. */
export function logSpawns(store: Store, log: UndoLog, ids: Iterable<number>): void {
  log.onUndo(() => {
    for (const id of ids) despawn(store, id);
  });
}
