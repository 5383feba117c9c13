// Works out a poll by cluster. A lane that was visible, is in range, and has not been refilled holds an entity that
// stayed; all else is mask arithmetic. Only entities that changed lane are matched by id, so that it is not an event.

import { highBit, lowBit, nextLane } from '../../storage/layout/lanes.js';
import { idAt, wordColumn } from '../../storage/entities/page.js';
import { Lane, Limit, Run, RunFlag } from '../../storage/layout/clusters.js';
import { Global } from '../../storage/layout/globals.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { Births } from './births.js';
import { capDelta } from './capped-delta.js';
import { Delta, DeltaRow } from './delta.js';
import { Entry } from './seen.js';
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
  }

  /** Brings the view up to date. */
  poll(view: View): Delta {
    const { store, delta } = this;
    const { clock } = store;
    const now = clock.read();
    const isAfterRestore = clock.restoredAt > view.polledAt || clock.stampOf(view.polledAt) < 0;
    const isStill = view.isUnchanged === true && !isAfterRestore;
    delta.length = delta.left.length = 0;
    delta.since = view.polledAt;
    delta.isAfterRestore = isAfterRestore;
    delta.backlogBefore = view.backlog;
    view.backlog = undefined;
    view.births?.beginPoll();
    view.version = (view.version + 1) | 0;
    // Loading and upgrading cold cells change what there is to see without a write.
    if (!isStill || store.pager !== undefined || store.arena.f64[Global.writtenAt / 2] > view.polledAt) {
      this.seenBirths = isAfterRestore ? view.births?.byId(store, view) : undefined;
      this.sight.gather(view, isStill);
      view.alignWith(this.sight.runs, delta.left);
      delta.mayHaveEntered = this.compare(view);
      view.knowsLanes = view.isUnchanged = true;
      if (delta.mayHaveEntered || delta.left.length > 0 || clock.mayRewind === true) this.settle(view);
    }
    view.polledAt = now;
    return delta;
  }

  /** Fills in who stayed and who left, and leaves all others in range under `entered`. True if there are any such. */
  private compare(view: View): boolean {
    const { delta } = this;
    const { arrivals, changes, clock } = this.store;
    const { words, length } = this.sight.runs;
    const rows = delta.resize(length / Run.words);
    const { entries } = view;
    const since = clock.stampOf(view.polledAt);
    const allChanged = delta.isAfterRestore ? -1 : 0;
    const allArrived = view.knowsLanes ? allChanged : -1;
    let newcomers = 0;
    for (let run = 0, entry = 0, row = 0; run < length; run += Run.words, entry += Entry.words, row += DeltaRow.words) {
      const cluster = entries[entry + Entry.cluster];
      const seenLow = entries[entry + Entry.low];
      const seenHigh = entries[entry + Entry.high];
      let low = words[run + Run.low];
      let high = words[run + Run.high];
      let arrivedLow = 0;
      let arrivedHigh = 0;
      let changedLow = 0;
      let changedHigh = 0;
      if (words[run + Run.cluster] & RunFlag.untested) {
        low &= seenLow;
        high &= seenHigh;
      } else {
        arrivals.findAfter(cluster, since);
        arrivedLow = arrivals.low | allArrived;
        arrivedHigh = arrivals.high | allArrived;
        changes.findAfter(cluster, since);
        changedLow = changes.low | allChanged;
        changedHigh = changes.high | allChanged;
      }
      const stayedLow = seenLow & low & ~arrivedLow;
      const stayedHigh = seenHigh & high & ~arrivedHigh;
      rows[row + DeltaRow.cluster] = cluster;
      rows[row + DeltaRow.visible] = low;
      rows[row + DeltaRow.visible + 1] = high;
      rows[row + DeltaRow.entered] = low ^ stayedLow;
      rows[row + DeltaRow.entered + 1] = high ^ stayedHigh;
      rows[row + DeltaRow.changed] = changedLow & low;
      rows[row + DeltaRow.changed + 1] = changedHigh & high;
      rows[row + DeltaRow.arrived] = arrivedLow;
      rows[row + DeltaRow.arrived + 1] = arrivedHigh;
      newcomers |= (low ^ stayedLow) | (high ^ stayedHigh);
      if (((seenLow ^ stayedLow) | (seenHigh ^ stayedHigh)) !== 0) {
        view.addLeavers(entries, entry, seenLow ^ stayedLow, seenHigh ^ stayedHigh, delta.left);
      }
    }
    return newcomers !== 0;
  }

  /** Of the entities in a lane that was not visible, some only changed lane, and some may not enter yet. */
  private settle(view: View): void {
    const { store, delta } = this;
    const hasEvents = delta.mayHaveEntered || delta.left.length > 0;
    if (delta.mayHaveEntered) {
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
    const { rows, length, left } = this.delta;
    for (let row = 0; row < length; row += DeltaRow.words) {
      let low = rows[row + DeltaRow.entered];
      let high = rows[row + DeltaRow.entered + 1];
      if ((low | high) === 0) continue;
      const arrivedLow = low & rows[row + DeltaRow.arrived];
      const arrivedHigh = high & rows[row + DeltaRow.arrived + 1];
      let lane = left.length === 0 ? Limit.lanes : nextLane(arrivedLow, arrivedHigh, 0);
      for (; lane < Limit.lanes; lane = nextLane(arrivedLow, arrivedHigh, lane + 1)) {
        if (!this.cancelLeave(rows[row + DeltaRow.cluster], lane)) continue;
        low &= ~lowBit(lane);
        high &= ~highBit(lane);
      }
      rows[row + DeltaRow.entered] = low;
      rows[row + DeltaRow.entered + 1] = high;
      rows[row + DeltaRow.changed] &= ~low;
      rows[row + DeltaRow.changed + 1] &= ~high;
    }
    this.leftPositions = undefined;
  }

  /** Keeps out the newcomers that are near enough to stay, but not to enter. */
  private holdBackFar(view: View): void {
    const { rows, length } = this.delta;
    const { scratchI32 } = this.store.arena;
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.entered];
      const high = rows[row + DeltaRow.entered + 1];
      if ((low | high) === 0) continue;
      this.sight.findFar(view, rows[row + DeltaRow.cluster], low, high);
      for (let half = 0; half < 2; half++) {
        rows[row + DeltaRow.entered + half] &= ~scratchI32[Scratch.lanes + half];
        rows[row + DeltaRow.visible + half] &= ~scratchI32[Scratch.lanes + half];
      }
    }
    const { forced } = this.sight;
    for (let at = 0; at < forced.length; at += Run.words) {
      const row = forced.words[at + Run.cluster] * DeltaRow.words;
      for (let half = 0; half < 2; half++) {
        const heldBack = forced.words[at + Run.low + half] & ~rows[row + DeltaRow.visible + half];
        rows[row + DeltaRow.entered + half] |= heldBack;
        rows[row + DeltaRow.visible + half] |= heldBack;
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
