// Keeps the recent geometry of the tables that have `history`.
//
// A write only notes its cluster. The changed lanes of those clusters are recorded later: at the end of the tick, or
// sooner if something needs the tracks to be complete. So the cost follows what changed, not the size of the table.

import type { UndoLog } from '../entities/undo-log.js';
import { Cluster, Flag } from '../layout/clusters.js';
import { highBit, lowBit } from '../layout/lanes.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';
import { findRow } from './last-bodies.js';
import { Recorder } from './recorder.js';
import type { Track } from './track.js';

const histories = new WeakMap<Store, History>();

export class History {
  /** One for each table that has history. A worker is sent the owner's with each task. */
  tracks: readonly Track[] = [];
  private readonly store: Store;
  /** By ordinal. */
  private recorders: (Recorder | undefined)[] = [];
  /** The clusters that were written since `recordedAt`, which is a time on the clock. */
  private readonly written = new Set<number>();
  private recordedAt = 0;
  private readonly bySnapshot = new WeakMap<object, (Track | undefined)[]>();

  private constructor(store: Store) {
    this.store = store;
    store.arena.onRelease.add(() => {
      this.tracks = [];
      this.recorders = [];
    });
  }

  static of(store: Store): History {
    if (!histories.has(store)) histories.set(store, new History(store));
    return histories.get(store) as History;
  }

  /** Starts, restarts or ends the track of each table that was declared, changed or dropped. */
  followTables(): void {
    const { store } = this;
    for (const table of store.tables) {
      const wanted = table.schema.history > 0 && !table.isDropped ? table : undefined;
      if (this.recorders[table.ordinal]?.table === wanted) continue;
      this.record();
      this.recorders[table.ordinal] = wanted && new Recorder(store, wanted);
      this.tracks = this.recorders.flatMap((recorder) => recorder?.track ?? []);
      if (!store.commits.listeners.includes(this)) store.commits.listeners.push(this);
      this.markRecorded();
    }
  }

  /** Brings the tracks up to date with every write so far. */
  record(): void {
    if (this.tracks.length === 0) return;
    const { store, written, recordedAt } = this;
    const { clock, changes, arena } = store;
    clock.read();
    if (written.size === 0) return;
    const { i32 } = arena;
    for (const cluster of written) {
      // The header may have been freed since, or given to another cluster. It is still a header until upkeep runs.
      const low = i32[cluster + Cluster.occupancyLow];
      const high = i32[cluster + Cluster.occupancyHigh];
      if ((low | high) === 0 || i32[cluster + Cluster.flags] & Flag.unloaded) continue;
      const table = store.tableOf(cluster);
      const recorder = this.recorders[table.ordinal];
      if (recorder?.table === table.original && changes.findAfter(cluster, clock.stampOf(recordedAt)))
        recorder.record(cluster, low & changes.low, high & changes.high, recordedAt);
    }
    this.markRecorded();
  }

  /** A write made at `writtenAt` was undone. The stamps no longer show it, so if it was recorded, it is corrected now. */
  undone(cluster: number, lane: number, writtenAt: number): void {
    if (this.recordedAt < writtenAt) return;
    this.recorders[this.store.tableOf(cluster).ordinal]?.record(cluster, lowBit(lane), highBit(lane), this.recordedAt);
  }

  /**
   * Records the entity while it still lives, since a later recording would miss its birth or teleport. An undo then
   * restores its row, which a new entity with its id could overwrite in the same transaction.
   */
  logDespawn({ ordinal }: Archetype, id: number, log: UndoLog): void {
    const last = this.recorders[ordinal]?.track.last;
    if (last === undefined) return;
    this.record();
    const row = findRow(last, id);
    if (row < 0) return;
    const earlier = last.rows.slice(row, row + last.stride);
    log.onUndo(() => last.rows.set(earlier, row));
  }

  /** Called when a tick has been counted. `record` ran before its upkeep, which changes no geometry. */
  endTick(): void {
    if (this.tracks.length > 0) this.markRecorded();
    for (const recorder of this.recorders) recorder?.endTick();
    // A persistent world may have saved tables that were never declared, or may have dropped one.
    this.followTables();
  }

  /** Keeps a copy of the tracks for as long as the snapshot lives. */
  save(snapshot: object): void {
    if (this.tracks.length === 0) return;
    this.record();
    const saved = this.recorders.map((recorder) => recorder?.save());
    this.bySnapshot.set(snapshot, saved);
  }

  /** Called once the arena is restored. */
  restore(snapshot: object): void {
    if (this.tracks.length === 0) return;
    const saved = this.bySnapshot.get(snapshot);
    for (const recorder of this.recorders) recorder?.restore(saved?.[recorder.table.ordinal]);
    this.markRecorded();
  }

  /** Called after a teleport, with the id of the space that the entity was in. */
  teleported({ ordinal }: Archetype, id: number, from: number): void {
    const recorder = this.recorders[ordinal];
    if (recorder === undefined || recorder.departures.has(id)) return;
    recorder.departures.set(id, from);
    const { undoLog } = this.store;
    if (undoLog === undefined) return;
    const hadJumped = recorder.hasJumped(id);
    undoLog.onUndo(() => {
      recorder.departures.delete(id);
      if (!hadJumped) recorder.cancelJump(id);
    });
  }

  /** It listens to the store's commits once some table has history. */
  clusterWritten(cluster: number): void {
    if (this.recorders[this.store.tableOf(cluster).ordinal] !== undefined) this.written.add(cluster);
  }

  /** Reading the clock makes the next write advance it, and so report its cluster again. */
  private markRecorded(): void {
    this.recordedAt = this.store.clock.read();
    this.written.clear();
    for (const recorder of this.recorders) if (recorder?.departures.size) recorder.departures.clear();
  }
}
