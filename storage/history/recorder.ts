// Writes one table's track, and saves and restores it.

import { forEachLane, idAt } from '../entities/page.js';
import { Cluster, Limit } from '../layout/clusters.js';
import { listLanes } from '../layout/lanes.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';
import { clearFrame, closeFrame, copyFrame, createFrame, type Frame, restoreFrame } from './frame.js';
import {
  addRow,
  copyLastBodies,
  createLastBodies,
  findRow,
  flipJump,
  keepRows,
  Last,
  NO_STEP,
  restoreLastBodies,
} from './last-bodies.js';
import { RowFinder } from './row-finder.js';
import { readBodies, recordBirth, recordJump, recordSteps, rewriteStep } from './steps.js';
import { frameOf, type Track } from './track.js';

/** Dropping the rows of dead entities reads the whole table, so it waits until they outnumber the living by this many. */
const SPARE_ROWS = 1024;

const lanes = new Int32Array(Limit.lanes);

function createTrack({ ordinal, geometryCount: width, schema }: Archetype): Track {
  const frames = Array.from({ length: schema.history + 1 }, createFrame);
  return { ordinal, width, last: createLastBodies(width), frames };
}

export class Recorder {
  readonly table: Archetype;
  readonly track: Track;
  /** The entities that have teleported since the last recording, each with the id of the space that it was in then. */
  readonly departures = new Map<number, number>();
  private readonly store: Store;
  private readonly finder: RowFinder;
  /** The copy that snapshots hold of a finished frame. They share it, so each frame is copied only once. */
  private readonly copies = new Map<Frame, Frame>();

  /** The entities that the table already has count as born in the last tick. */
  constructor(store: Store, table: Archetype) {
    this.store = store;
    this.table = table;
    this.finder = new RowFinder(store.arena);
    this.track = createTrack(table);
    this.forEachCluster((cluster) => {
      const { i32 } = store.arena;
      const count = this.read(cluster, i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]);
      for (let index = 0; index < count; index++) this.addEntity(cluster, index, store.ticks);
    });
  }

  /** Records some lanes in the tick that is under way. `recordedAt` is the clock's time at the last recording. */
  record(cluster: number, low: number, high: number, recordedAt: number): void {
    const { store, track, departures } = this;
    const tick = store.ticks + 1;
    const count = this.read(cluster, low, high);
    const rowOf = this.finder.find(track.last, cluster, lanes, count);
    const hasArrivals = store.arrivals.findAfter(cluster, store.clock.stampOf(recordedAt));
    const hasDepartures = departures.size > 0;
    // Births and jumps are recorded one by one, and marked with -1 so that `recordSteps` skips them.
    for (let index = 0; index < count; index++) {
      const row = rowOf[index];
      if (row < 0) this.addEntity(cluster, index, tick);
      else if (hasArrivals && store.wasBornAfter(cluster, lanes[index], recordedAt))
        recordBirth(track, tick, index, row);
      else if (hasDepartures && departures.has(track.last.rows[row + Last.id]))
        recordJump(track, tick, rowOf, index, departures.get(track.last.rows[row + Last.id]) as number);
      else continue;
      rowOf[index] = -1;
    }
    recordSteps(track, tick, rowOf, 0, count, store.spaces.of(cluster).id, false);
  }

  /** Whether a teleport of the entity has been recorded in the tick that is under way. */
  hasJumped(id: number): boolean {
    const { last } = this.track;
    const row = findRow(last, id);
    return row >= 0 && last.rows[row + Last.movedAt] === this.store.ticks + 1 && last.rows[row + Last.step] < NO_STEP;
  }

  /** Makes a recorded teleport an ordinary step again. */
  cancelJump(id: number): void {
    if (!this.hasJumped(id)) return;
    const { track } = this;
    const { rows } = track.last;
    const row = findRow(track.last, id);
    rows[row + Last.step] = flipJump(rows[row + Last.step]);
    rewriteStep(track, frameOf(track, this.store.ticks + 1), row);
  }

  /** Called once `store.ticks` has counted the tick. The next tick takes over the oldest frame. */
  endTick(): void {
    const { store, track } = this;
    const next = frameOf(track, store.ticks + 1);
    closeFrame(frameOf(track, store.ticks));
    clearFrame(next);
    this.copies.delete(next);
    if (track.last.count > (store.sizeOf(this.table) + store.ghostCount) * 2 + SPARE_ROWS) this.dropDeadRows();
  }

  save(): Track {
    const { track, copies } = this;
    const open = frameOf(track, this.store.ticks + 1);
    const frames = track.frames.map((frame) => {
      const copy = copies.get(frame) ?? copyFrame(frame);
      if (frame !== open) copies.set(frame, copy);
      return copy;
    });
    return { ...track, last: copyLastBodies(track.last), frames };
  }

  /** Called once the arena is restored. A table that is younger than the snapshot has nothing saved. */
  restore(saved = createTrack(this.table)): void {
    const { track, copies } = this;
    restoreLastBodies(track.last, saved.last);
    track.frames.forEach((frame, index) => {
      if (copies.get(frame) !== saved.frames[index]) restoreFrame(frame, saved.frames[index]);
      copies.set(frame, saved.frames[index]);
    });
    copies.delete(frameOf(track, this.store.ticks + 1));
  }

  /** Reads the bodies in some lanes, lists those in `lanes`, and returns how many there are. */
  private read(cluster: number, low: number, high: number): number {
    const count = listLanes(low, high, lanes);
    readBodies(this.store.arena, this.table, cluster, low, high, count);
    return count;
  }

  private addEntity(cluster: number, index: number, tick: number): void {
    const { store, track } = this;
    recordBirth(track, tick, index, addRow(track.last, idAt(store.arena, cluster, lanes[index])));
  }

  private dropDeadRows(): void {
    const { arena } = this.store;
    const { last } = this.track;
    const isAlive = new Uint8Array(last.count);
    this.forEachCluster((cluster) => {
      forEachLane(arena.i32, cluster, (lane) => {
        isAlive[findRow(last, idAt(arena, cluster, lane)) / last.stride] = 1;
      });
    });
    keepRows(last, isAlive);
  }

  private forEachCluster(visit: (cluster: number) => void): void {
    const { store } = this;
    for (const table of store.allTables.filter(({ original }) => original === this.table))
      store.forEachPart(table, (clusters) => clusters.forEach(visit));
  }
}
