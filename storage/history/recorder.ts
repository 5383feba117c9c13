// Writes one table's track, and saves and restores it.

import { forEachLane, idAt, readBody } from '../entities/page.js';
import { Limit } from '../layout/clusters.js';
import { listLanes } from '../layout/lanes.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';
import {
  addRun,
  clearFrame,
  closeFrame,
  copyFrame,
  createFrame,
  type Frame,
  restoreFrame,
  Step,
  stepStride,
} from './frame.js';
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
import { withRoom } from './shared-arrays.js';
import { frameOf, type Track } from './track.js';

/** Dropping the rows of dead entities reads the whole table, so it waits until they outnumber the living by this many. */
const SPARE_ROWS = 1024;

const lanes = new Int32Array(Limit.lanes);
const rowsOfLanes = new Int32Array(Limit.lanes);
const body = new Float64Array(Limit.geometryColumns);

function createTrack({ ordinal, geometryCount: width, schema }: Archetype): Track {
  const frames = Array.from({ length: schema.history + 1 }, createFrame);
  return { ordinal, width, last: createLastBodies(width), frames };
}

/** Gives an entity `body`, and a step in the frame of this tick. Nothing happens if it has that body already. */
function recordMove(track: Track, row: number, frame: Frame, tick: number): void {
  const { width } = track;
  const { rows } = track.last;
  let same = 0;
  while (same < width && rows[row + Last.body + same] === body[same]) same++;
  if (same < width) recordStep(track, row, frame, tick);
}

function recordStep(track: Track, row: number, frame: Frame, tick: number): void {
  const { width } = track;
  const { rows } = track.last;
  const since = rows[row + Last.movedAt];
  if (since === tick) {
    rewriteStep(track, row, frame);
    return;
  }

  const step = frame.length;
  frame.length += stepStride(width);
  // A tick usually has about as many steps as the one before.
  if (frame.length > frame.steps.length)
    frame.steps = withRoom(frame.steps, Math.max(frame.length, frameOf(track, tick - 1).length));
  const { steps } = frame;
  steps[step + Step.id] = rows[row + Last.id];
  steps[step + Step.since] = since;
  for (let column = 0; column < width; column++) {
    steps[step + Step.before + column] = rows[row + Last.body + column];
    steps[step + Step.before + width + column] = rows[row + Last.body + column] = body[column];
  }
  if (since < frame.oldest) frame.oldest = since;
  rows[row + Last.movedAt] = tick;
  rows[row + Last.step] = step;
}

/** `recordMove` for an entity that has already moved in this tick, or was born in it. */
function rewriteStep({ width, last: { rows } }: Track, row: number, frame: Frame): void {
  const step = rows[row + Last.step];
  for (let column = 0; column < width; column++) {
    rows[row + Last.body + column] = body[column];
    if (step >= 0) frame.steps[step + Step.before + width + column] = body[column];
  }
  frame.isRewritten = true;
}

/** Gives an entity `body`, and a step that stays where the entity was, in the space `from`, until the tick ends. */
function recordJump(track: Track, row: number, frame: Frame, tick: number, from: number): void {
  const start = frame.length;
  recordStep(track, row, frame, tick);
  if (frame.length > start) addRun(frame, start, from);
  const { width, last } = track;
  const step = last.rows[row + Last.step];
  if (step < 0) return;
  const before = step + Step.before;
  frame.steps.copyWithin(before + width, before, before + width);
  last.rows[row + Last.step] = flipJump(step);
}

export class Recorder {
  readonly table: Archetype;
  readonly track: Track;
  /** The entities that have teleported since the last recording, each with the id of the space that it was in then. */
  readonly departures = new Map<number, number>();
  private readonly store: Store;
  /** The copy that snapshots hold of a finished frame. They share it, so each frame is copied only once. */
  private readonly copies = new Map<Frame, Frame>();

  /** The entities that the table already has count as born in the last tick. */
  constructor(store: Store, table: Archetype) {
    this.store = store;
    this.table = table;
    this.track = createTrack(table);
    this.forEachEntity((cluster, lane) => {
      readBody(store.arena, table, cluster, lane, body);
      this.recordBirth(addRow(this.track.last, idAt(store.arena, cluster, lane)), store.ticks);
    });
  }

  /** Records some lanes in the tick that is under way. `recordedAt` is the clock's time at the last recording. */
  record(cluster: number, low: number, high: number, recordedAt: number): void {
    const { store, table, track } = this;
    const { arena } = store;
    const { last } = track;
    const tick = store.ticks + 1;
    const frame = frameOf(track, tick);
    const space = store.spaces.of(cluster).id;
    let start = frame.length;
    const count = listLanes(low, high, lanes);
    this.findRows(cluster, count);
    const hasArrivals = store.arrivals.findAfter(cluster, store.clock.stampOf(recordedAt));
    for (let index = 0; index < count; index++) {
      const lane = lanes[index];
      const row = rowsOfLanes[index];
      readBody(arena, table, cluster, lane, body);
      if (row < 0) this.recordBirth(addRow(last, idAt(arena, cluster, lane)), tick);
      else if (hasArrivals && store.wasBornAfter(cluster, lane, recordedAt)) this.recordBirth(row, tick);
      else if (this.departures.size === 0 || !this.departures.has(last.rows[row + Last.id]))
        recordMove(track, row, frame, tick);
      else {
        if (frame.length > start) addRun(frame, start, space);
        recordJump(track, row, frame, tick, this.departures.get(last.rows[row + Last.id]) as number);
        start = frame.length;
      }
    }
    if (frame.length > start) addRun(frame, start, space);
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
    body.set(rows.subarray(row + Last.body, row + Last.body + track.width));
    rewriteStep(track, row, frameOf(track, this.store.ticks + 1));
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

  /** Fills `rowsOfLanes`. In a loop of their own, the cache misses of the look-ups overlap. */
  private findRows(cluster: number, count: number): void {
    const { arena } = this.store;
    const { last } = this.track;
    const { rows, stride } = last;
    const end = last.count * stride;
    // Rows are added a cluster at a time, so the next lane often has the next row, which spares the look-up.
    for (let index = 0, guess = end; index < count; index++) {
      const id = idAt(arena, cluster, lanes[index]);
      const row = guess < end && rows[guess + Last.id] === id ? guess : findRow(last, id);
      rowsOfLanes[index] = row;
      if (row >= 0) guess = row + stride;
    }
  }

  private recordBirth(row: number, tick: number): void {
    const { width, last } = this.track;
    const { rows } = last;
    rows[row + Last.bornAt] = rows[row + Last.movedAt] = tick;
    rows[row + Last.step] = NO_STEP;
    for (let column = 0; column < width; column++) rows[row + Last.body + column] = body[column];
  }

  private dropDeadRows(): void {
    const { last } = this.track;
    const isAlive = new Uint8Array(last.count);
    this.forEachEntity((cluster, lane) => {
      isAlive[findRow(last, idAt(this.store.arena, cluster, lane)) / last.stride] = 1;
    });
    keepRows(last, isAlive);
  }

  private forEachEntity(visit: (cluster: number, lane: number) => void): void {
    const { store } = this;
    for (const table of store.allTables.filter(({ original }) => original === this.table)) {
      store.forEachPart(table, (clusters) => {
        for (const cluster of clusters) forEachLane(store.arena.i32, cluster, (lane) => visit(cluster, lane));
      });
    }
  }
}
