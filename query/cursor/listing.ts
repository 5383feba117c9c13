// The part of a walk that reads from a list of ids, and not from clusters. It serves `nearest`, `ray` and `order:
// 'id'`, and holds the remaining hits when a persistent world evicts their clusters.

import { clusterAt, highBit, laneAt, lowBit } from '../../storage/layout/lanes.js';
import { IdList } from '../results/id-list.js';
import type { OrderedHits } from '../search/ordered-hits.js';
import { retestChanged } from './recheck.js';
import type { Walk } from './walk.js';

export class Listing extends IdList {
  /** -1 until the walk reads from it. */
  next = -1;
  /** Whether it is still to be filled with the area's hits, in order of id. */
  needsSorting = false;
  /** Where more ids come from, under `nearest` or `ray`. */
  source: OrderedHits | undefined = undefined;

  get hasQueued(): boolean {
    return this.next >= 0 && this.next < this.length;
  }

  isQueued(id: number): boolean {
    return this.hasQueued && this.ids.subarray(this.next, this.length).includes(id);
  }

  reset(needsSorting: boolean, source: OrderedHits | undefined): void {
    this.source?.stop();
    this.source = source;
    this.needsSorting = needsSorting;
    this.length = 0;
    this.next = source === undefined ? -1 : 0;
  }

  /** Makes the next listed entity that still matches the walk's open lane. False if there is none. */
  advance(walk: Walk, hint: number): boolean {
    const { store, excepted } = walk;
    while ((walk.low | walk.high) === 0) {
      if (this.next === this.length && !this.source?.findMore(hint)) return false;
      if (store.isPersistent) walk.makeRoom();
      const id = this.ids[this.next++];
      const location = this.source?.locate(id) || store.findSurvivor(id, walk.aimedAt);
      if (location === 0 || (excepted.length > 0 && excepted.includes(id))) continue;
      if (!walk.isFresh && store.spaces.of(clusterAt(location)) !== walk.filter.space) continue;
      walk.cluster = clusterAt(location);
      walk.low = lowBit(laneAt(location));
      walk.high = highBit(laneAt(location));
      if (!walk.isFresh) retestChanged(walk);
    }
    return true;
  }

  /** Copies ids straight to `target` and returns how many, when no lane need be looked at. Otherwise returns -1. */
  copyTo(walk: Walk, target: Float64Array): number {
    if (this.needsSorting) this.sortArea(walk);
    if (!walk.isFresh || (walk.low | walk.high) !== 0 || walk.excepted.length > 0) return -1;
    let count = 0;
    while (count < target.length && (this.next < this.length || this.source?.findMore(target.length - count))) {
      const end = Math.min(this.length, this.next + target.length - count);
      const { ids } = this;
      for (let index = this.next; index < end; index++) target[count++] = ids[index];
      this.next = end;
    }
    return count;
  }

  /** Replaces the walk's open and queued lanes with their ids, so that their clusters can be evicted. */
  takeOver(walk: Walk): void {
    if (this.next < 0) {
      this.length = 0;
      this.addRuns(walk, false);
    } else if ((walk.low | walk.high) !== 0) this.next--;
    walk.cluster = walk.low = walk.high = 0;
  }

  /** Takes all the hits that remain, and sorts them. */
  sortArea(walk: Walk): void {
    // Hits that were turned into ids for an eviction are sorted with the rest.
    if (this.next >= 0) walk.letGo();
    const start = this.next < 0 ? this.length : this.next;
    this.ids.copyWithin(0, start, this.length);
    this.length -= start;
    this.addRuns(walk, true);
    this.sort();
    this.needsSorting = false;
  }

  private addRuns(walk: Walk, mayScan: boolean): void {
    while (walk.advanceInRuns(mayScan)) {
      this.pushLanes(walk.store.arena, walk.cluster, walk.low, walk.high);
      walk.low = walk.high = 0;
    }
    this.next = 0;
  }
}
