// How a transaction undoes writes to entities: it writes the old values again, and then gives the entity its old
// stamps. To an observer or a queued command, such an entity has at most changed lane, which is no event.

import { idAt, wordColumn } from '../entities/page.js';
import type { UndoLog } from '../entities/undo-log.js';
import { readField } from '../entities/values.js';
import { History } from '../history/history.js';
import { Lane } from '../layout/clusters.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Column } from '../schema/archetype.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { moveToSpace, set } from './edits.js';
import { despawn, spawn } from './lifecycle.js';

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
    this.stage();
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
    this.stage();
    store.row.id = this.id;
    spawn(store, store.tables[this.ordinal], this.space);
    this.restoreStamps();
  }

  private stage(): void {
    const { row, tables } = this.store;
    row.clear();
    for (const [index, column] of this.columns.entries()) row.stage(tables[this.ordinal], column, this.values[index]);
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

/** Call it before these columns of an entity are written. */
export function logEdit(store: Store, log: UndoLog, location: number, columns: readonly Column[]): void {
  const earlier = new EarlierEntity(store, location, columns);
  log.onUndo(() => earlier.rewrite());
}

export function logMove(store: Store, log: UndoLog, location: number): void {
  logEdit(store, log, location, store.tableOf(clusterAt(location)).geometry);
}

/** Call it once nothing can stop the despawn, while the entity is still whole. */
export function logDespawn(store: Store, log: UndoLog, location: number): void {
  const earlier = new EarlierEntity(store, location, store.tableOf(clusterAt(location)).columns);
  log.onUndo(() => earlier.respawn());
  History.of(store).logDespawn(store.tableOf(clusterAt(location)), earlier.id, log);
}

/** Call it once the entities exist. It keeps `ids`. */
export function logSpawns(store: Store, log: UndoLog, ids: Iterable<number>): void {
  log.onUndo(() => {
    for (const id of ids) despawn(store, id);
  });
}
