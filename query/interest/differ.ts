// Works out a poll by cluster. A lane that was visible, is in range, and has not been refilled holds an entity that
// stayed; all else is mask arithmetic. Only entities that changed lane are matched by id, so that it is not an event.

import { NO_WORDS } from '../../storage/base/arrays.js';
import { idAt, wordColumn } from '../../storage/entities/page.js';
import { lanesNotFilledAfter } from '../../storage/entities/stamps.js';
import { Lane, ScanRow } from '../../storage/layout/clusters.js';
import { lowestBit } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import { Births } from './births.js';
import { capDelta } from './capped-delta.js';
import { Delta } from './delta.js';
import { firstLaneOfHalf, HalfRows, rowOfHalf } from './half-rows.js';
import { Sight } from './sight.js';
import type { View } from './view.js';

/** Up to this many, a list is searched faster than it is indexed. */
const SHORT_LIST = 256;

export class Differ {
  private readonly store: Store;
  private readonly delta = new Delta();
  private readonly sight: Sight;
  /** The half rows that the poll has yet to deal with. Each step leaves only those that the next one needs. */
  private readonly differing = new HalfRows();
  /** Where each id is in `delta.left`, once a long list has to be searched. */
  private leftPositions: Map<number, number> | undefined = undefined;
  /** After a restore, when each entity that the view saw was born. */
  private seenBirths: Map<number, number> | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
    this.sight = new Sight(store, this.delta);
    store.arena.onRelease.add(() => this.delta.borrow(NO_WORDS, 0));
  }

  /** Brings the view up to date. */
  poll(view: View): Delta {
    const { store, delta } = this;
    const { clock } = store;
    const now = clock.read();
    const isAfterRestore = clock.restoredAt > view.polledAt || clock.stampOf(view.polledAt) < 0;
    const isStill = view.isUnchanged === true && !isAfterRestore;
    delta.length = delta.entered.length = delta.left.length = 0;
    delta.since = view.polledAt;
    delta.isAfterRestore = isAfterRestore;
    delta.backlogBefore = view.backlog;
    view.backlog = undefined;
    view.births?.beginPoll();
    view.version = (view.version + 1) | 0;
    // Loading and upgrading cold cells change what there is to see without a write.
    if (!isStill || store.isPersistent || store.commits.lastWriteAt > view.polledAt) {
      this.seenBirths = isAfterRestore ? view.births?.byId(view) : undefined;
      this.sight.gather(view, isStill);
      const knowsLanes = view.knowsLanes === true && !isAfterRestore;
      if (!knowsLanes) this.treatAllAsRefilled();
      view.compareWith(delta, this.differing);
      view.knowsLanes = view.isUnchanged = true;
      if (this.differing.length + delta.left.length > 0) this.resolveEvents(view, knowsLanes);
      if (clock.mayRewind === true && view.births === undefined) view.births = new Births(store, view);
    }
    view.polledAt = now;
    return delta;
  }

  /** Makes the poll match every entity by id. After a restore, those that stay count as changed. */
  private treatAllAsRefilled(): void {
    const { rows, length, isAfterRestore } = this.delta;
    for (let row = 0; row < length; row += ScanRow.words) {
      rows.copyWithin(row + ScanRow.entered, row + ScanRow.visible, row + ScanRow.visible + 2);
      if (isAfterRestore) rows.copyWithin(row + ScanRow.changed, row + ScanRow.visible, row + ScanRow.visible + 2);
    }
  }

  /** Turns the differing lanes into events. A newly visible entity may only have changed lane, or may have to wait. */
  private resolveEvents(view: View, knowsLanes: boolean): void {
    const { store, delta, differing } = this;
    this.findLeavers(view, knowsLanes && view.births === undefined);
    if (differing.length > 0) this.findNewcomers(view);
    if (differing.length > 0) {
      if (view.maxEnters < Infinity) view.backlog = capDelta(store, view, delta);
      if (view.backlog !== undefined) view.isUnchanged = false;
      this.admit(view);
    }
    if (view.compact()) view.births?.recordAll(view);
  }

  /** Makes the view keep only those that stayed in their lanes. The half rows that have others in range remain. */
  private findLeavers(view: View, trustsPages: boolean): void {
    const { arena, clock } = this.store;
    const { rows, left, since } = this.delta;
    const { halves, length } = this.differing;
    const stamp = trustsPages ? clock.stampOf(since) : -1;
    let count = 0;
    for (let position = 0; position < length; position++) {
      const half = halves[position];
      const cluster = rows[rowOfHalf(half)];
      const visible = rows[(half + ScanRow.visible) | 0];
      const seen = view.lanesOf(half);
      const stayed = seen & visible & ~rows[(half + ScanRow.entered) | 0];
      halves[count] = half;
      count = (count + +(stayed !== visible)) | 0;
      if (stayed === seen) continue;
      // The page's ids are in the cache, and the view's own are not.
      const inPage = (seen ^ stayed) & lanesNotFilledAfter(arena.i32, cluster, half & 1, stamp);
      for (let rest = inPage; rest !== 0; rest &= (rest - 1) | 0)
        left.push(idAt(arena, cluster, firstLaneOfHalf(half) | lowestBit(rest)));
      if (inPage !== (seen ^ stayed)) view.listLeavers(half, seen ^ stayed ^ inPage, left);
      view.forgetLanes(half, ~stayed);
    }
    this.differing.length = count;
  }

  /** Takes those that only changed lane off `left`, and makes the near ones of the rest `entered`. The half rows with any such remain. */
  private findNewcomers(view: View): void {
    const { rows, left } = this.delta;
    const { halves, length } = this.differing;
    let count = 0;
    for (let position = 0; position < length; position++) {
      const half = halves[position];
      const cluster = rows[rowOfHalf(half)];
      const refilled = rows[(half + ScanRow.entered) | 0];
      for (let rest = refilled; rest !== 0 && left.length > 0; rest &= (rest - 1) | 0) {
        const lane = firstLaneOfHalf(half) | lowestBit(rest);
        const id = idAt(this.store.arena, cluster, lane);
        if (this.cancelLeave(id, cluster, lane)) view.remember(half, lowestBit(rest), id);
      }
      const stayed = view.lanesOf(half);
      const newcomers = rows[(half + ScanRow.near) | 0] & ~stayed;
      rows[(half + ScanRow.visible) | 0] = stayed | newcomers;
      rows[(half + ScanRow.entered) | 0] = newcomers;
      rows[(half + ScanRow.changed) | 0] &= stayed;
      halves[count] = half;
      count = (count + +(newcomers !== 0)) | 0;
    }
    this.differing.length = count;
    this.leftPositions = undefined;
  }

  /** Lists the newcomers that nothing has held back, and makes the view remember them. */
  private admit(view: View): void {
    const { rows, entered } = this.delta;
    const { halves, length } = this.differing;
    if (view.ids.length === 0) view.ids.reserve(this.differing.countRows());
    for (let position = 0; position < length; position++) {
      const half = halves[position];
      for (let rest = rows[(half + ScanRow.entered) | 0]; rest !== 0; rest &= (rest - 1) | 0) {
        const id = idAt(this.store.arena, rows[rowOfHalf(half)], firstLaneOfHalf(half) | lowestBit(rest));
        view.remember(half, lowestBit(rest), id);
        entered.push(id);
      }
    }
  }

  /** If the lane's entity was seen in another lane, takes it off the leavers. */
  private cancelLeave(id: number, cluster: number, lane: number): boolean {
    const { store, delta } = this;
    const { left } = delta;
    const { ids } = left;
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
