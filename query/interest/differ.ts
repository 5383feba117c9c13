// Works out a poll by cluster. A lane that was visible, is in range, and has not been refilled holds an entity that
// stayed; all else is mask arithmetic. Only entities that changed lane are matched by id, so that it is not an event.

import { idAt, wordColumn } from '../../storage/entities/page.js';
import { Lane, Limit, Run, RunFlag, ScanRow } from '../../storage/layout/clusters.js';
import { highBit, lowBit, nextLane } from '../../storage/layout/lanes.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { Births } from './births.js';
import { capDelta } from './capped-delta.js';
import { Delta } from './delta.js';
import { Entry, entryOfRow } from './seen.js';
import { Sight } from './sight.js';
import type { Range, View } from './view.js';

/** Up to this many, a list is searched faster than it is indexed. */
const SHORT_LIST = 256;

const hasMargin = (range: Range): boolean => range.enterRadius !== range.leaveRadius;

export class Differ {
  private readonly store: Store;
  private readonly delta = new Delta();
  private readonly sight: Sight;
  /** Where each id is in `delta.left`, once a long list has to be searched. */
  private leftPositions: Map<number, number> | undefined = undefined;
  /** After a restore, when each entity that the view saw was born. */
  private seenBirths: Map<number, number> | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
    this.sight = new Sight(store);
    store.arena.onRelease.add(() => this.delta.resize(0));
  }

  /** Brings the view up to date. */
  poll(view: View): Delta {
    const { store, delta } = this;
    const { clock } = store;
    const now = clock.read();
    const isAfterRestore = clock.restoredAt > view.polledAt || clock.stampOf(view.polledAt) < 0;
    const isStill = view.isUnchanged === true && !isAfterRestore;
    delta.length = delta.differingCount = delta.left.length = 0;
    delta.since = view.polledAt;
    delta.isAfterRestore = isAfterRestore;
    delta.backlogBefore = view.backlog;
    view.backlog = undefined;
    view.births?.beginPoll();
    view.version = (view.version + 1) | 0;
    // Loading and upgrading cold cells change what there is to see without a write.
    if (!isStill || store.isPersistent || store.commits.lastWriteAt > view.polledAt) {
      this.seenBirths = isAfterRestore ? view.births?.byId(store, view) : undefined;
      this.sight.gather(view, isStill, delta);
      const allArrived = view.knowsLanes === true && !isAfterRestore ? 0 : -1;
      view.compareWith(delta, allArrived);
      view.knowsLanes = view.isUnchanged = true;
      if (delta.differingCount + delta.left.length > 0 || clock.mayRewind === true)
        this.resolveEvents(view, allArrived);
    }
    view.polledAt = now;
    return delta;
  }

  /** Fills in who stayed and who left, and leaves all others in range under `entered`. True if there are any such. */
  private findLeavers(view: View, allArrived: number): boolean {
    const { rows, differing, differingCount, left, isAfterRestore } = this.delta;
    const { entries } = view;
    const allChanged = isAfterRestore ? -1 : 0;
    const start = left.length;
    let newcomers = 0;
    for (let position = 0; position < differingCount; position++) {
      const row = differing[position];
      const entry = entryOfRow(row);
      const low = rows[row + ScanRow.visible];
      const high = rows[row + ScanRow.visible + 1];
      const arrivedLow = (rows[row + ScanRow.entered] | allArrived) & low;
      const arrivedHigh = (rows[row + ScanRow.entered + 1] | allArrived) & high;
      const stayedLow = entries[entry + Entry.low] & low & ~arrivedLow;
      const stayedHigh = entries[entry + Entry.high] & high & ~arrivedHigh;
      rows[row + ScanRow.flags] = (arrivedLow | arrivedHigh) !== 0 ? RunFlag.refilled : 0;
      rows[row + ScanRow.entered] = low ^ stayedLow;
      rows[row + ScanRow.entered + 1] = high ^ stayedHigh;
      rows[row + ScanRow.changed] |= allChanged & low;
      rows[row + ScanRow.changed + 1] |= allChanged & high;
      newcomers |= (low ^ stayedLow) | (high ^ stayedHigh);
      view.keepLanes(entries, entry, stayedLow, stayedHigh, left);
    }
    view.nameLeavers(left, start);
    return newcomers !== 0;
  }

  /** Turns the differing lanes into events. A newly visible entity may only have changed lane, or may have to wait. */
  private resolveEvents(view: View, allArrived: number): void {
    const { store, delta } = this;
    const hasNewcomers = this.findLeavers(view, allArrived);
    const hasEvents = hasNewcomers || delta.left.length > 0;
    if (hasNewcomers) {
      this.recogniseMovers();
      if (view.ranges.some(hasMargin)) this.holdBackFar(view);
      if (view.maxEnters < Infinity) view.backlog = capDelta(store, view, delta);
      if (view.backlog !== undefined) view.isUnchanged = false;
    }
    if (hasEvents) view.remember(store.arena, delta);
    if (store.clock.mayRewind && (hasEvents || view.births === undefined)) {
      view.births ??= new Births();
      view.births.record(store, view);
    }
  }

  /** Takes those that only changed lane off `entered` and `left`, and the true newcomers off `changed`. */
  private recogniseMovers(): void {
    const { rows, differing, differingCount, left } = this.delta;
    for (let position = 0; position < differingCount; position++) {
      const row = differing[position];
      let low = rows[row + ScanRow.entered];
      let high = rows[row + ScanRow.entered + 1];
      if ((low | high) === 0) continue;
      const mayHaveMoved = left.length > 0 && rows[row + ScanRow.flags] & RunFlag.refilled;
      for (
        let lane = nextLane(low, high, 0);
        mayHaveMoved && lane < Limit.lanes;
        lane = nextLane(low, high, lane + 1)
      ) {
        if (!this.cancelLeave(rows[row + ScanRow.cluster], lane)) continue;
        low &= ~lowBit(lane);
        high &= ~highBit(lane);
      }
      rows[row + ScanRow.entered] = low;
      rows[row + ScanRow.entered + 1] = high;
      rows[row + ScanRow.changed] &= ~low;
      rows[row + ScanRow.changed + 1] &= ~high;
    }
    this.leftPositions = undefined;
  }

  /** Keeps out the newcomers that are near enough to stay, but not to enter. */
  private holdBackFar(view: View): void {
    const { rows, differing, differingCount } = this.delta;
    const { scratchI32 } = this.store.arena;
    for (let position = 0; position < differingCount; position++) {
      const row = differing[position];
      const low = rows[row + ScanRow.entered];
      const high = rows[row + ScanRow.entered + 1];
      if ((low | high) === 0) continue;
      this.sight.findFar(view, rows[row + ScanRow.cluster], low, high);
      for (let half = 0; half < 2; half++) {
        rows[row + ScanRow.entered + half] &= ~scratchI32[Scratch.lanes + half];
        rows[row + ScanRow.visible + half] &= ~scratchI32[Scratch.lanes + half];
      }
    }
    const { forced } = this.sight.named;
    for (let at = 0; at < forced.length; at += Run.words) {
      const row = forced.words[at + Run.cluster] * ScanRow.words;
      for (let half = 0; half < 2; half++) {
        const heldBack = forced.words[at + Run.low + half] & ~rows[row + ScanRow.visible + half];
        rows[row + ScanRow.entered + half] |= heldBack;
        rows[row + ScanRow.visible + half] |= heldBack;
      }
    }
  }

  /** If the lane's entity was seen in another lane, takes it off the leavers. */
  private cancelLeave(cluster: number, lane: number): boolean {
    const { store, delta } = this;
    const { left } = delta;
    const { ids } = left;
    const id = idAt(store.arena, cluster, lane);
    let position = left.length - 1;
    if (this.leftPositions === undefined && left.length <= SHORT_LIST) {
      while (position >= 0 && ids[position] !== id) position--;
    } else {
      this.leftPositions ??= new Map(Array.from(ids.subarray(0, left.length), (leaver, index) => [leaver, index]));
      position = this.leftPositions.get(id) ?? -1;
    }
    if (position < 0 || store.wasBornAfter(cluster, lane, delta.since)) return false;
    const { i32 } = store.arena;
    if (this.seenBirths && this.seenBirths.get(id) !== i32[wordColumn(i32, cluster, Lane.bornAt) + lane]) return false;
    ids[position] = ids[--left.length];
    this.leftPositions?.set(ids[position], position);
    return true;
  }
}
