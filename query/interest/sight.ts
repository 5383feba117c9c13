// Finds what a view's ranges hold now: a row for each cluster, with the lanes that may stay visible, and those of them
// that were written or filled since the last poll. For most views that is one kernel call.

import { ScanRow } from '../../storage/layout/clusters.js';
import { ScanMode, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import type { Delta } from './delta.js';
import { NamedIds } from './named-ids.js';
import type { Point, Range, View } from './view.js';

export class Sight {
  private readonly store: Store;
  private readonly delta: Delta;
  private readonly named: NamedIds;
  private readonly scan: Scan;
  private readonly aim = new Aim();
  /** The `ScanMode` of the range that is being scanned. */
  private mode = 0;

  constructor(store: Store, delta: Delta) {
    this.store = store;
    this.delta = delta;
    this.named = new NamedIds(store);
    this.scan = new Scan(store);
  }

  /** Fills the delta's rows. If `isStill`, a cluster that nobody wrote since the last poll is left untested. */
  gather(view: View, isStill: boolean): void {
    const { store, delta, named } = this;
    const since = store.clock.stampOf(view.polledAt);
    named.locate(view);
    store.arena.scratchI32[Scratch.polledAt] = since;
    this.mode = ScanMode.tests | ScanMode.polls | (isStill ? ScanMode.skipsUnwritten : 0);
    const count = this.startRange(view, view.ranges[0], view);
    delta.borrow(store.arena.scanRows, count);
    if (this.scan.hasMoreRows || !view.isPlain) this.gatherMore(view);
    named.apply(delta, view, since);
  }

  /** Returns how many rows it has left in the scratch area. */
  private startRange(view: View, range: Range, from: Point): number {
    view.point(this.aim, range, from);
    this.store.arena.scratchF64[Scratch.enterRadius / 2] = range.enterRadius;
    this.mode = (this.mode & ~ScanMode.hasMargin) | (range.enterRadius < range.leaveRadius ? ScanMode.hasMargin : 0);
    return this.scan.firstRows(this.aim, range.filter, this.mode);
  }

  /** Adds the rest of the first range, and the view's other ranges, eyes and spaces. */
  private gatherMore(view: View): void {
    const { ranges } = view;
    this.delta.detach();
    this.finishRange(ranges[0], false);
    for (let range = 1; range < ranges.length; range++) this.addRange(view, ranges[range], view, true);
    for (const eye of view.eyePoints) for (const range of ranges) this.addRange(view, range, eye, true);
    if (view.coversAllSpaces === false) return;
    for (const space of this.store.spaces.others.values()) {
      if (space.parkedFrom === undefined)
        this.addRange(view, ranges[0], { space, x: 0, y: 0, z: 0, is3D: false }, false);
    }
  }

  private addRange(view: View, range: Range, from: Point, mayOverlap: boolean): void {
    this.addRows(this.startRange(view, range, from), mayOverlap);
    this.finishRange(range, mayOverlap);
  }

  private finishRange({ filter }: Range, mayOverlap: boolean): void {
    const { scan } = this;
    while (scan.hasMoreRows) this.addRows(scan.nextRows(this.aim, filter, this.mode), mayOverlap);
  }

  /** Adds the scratch area's rows to the delta. If they `mayOverlap`, some of their clusters may be there already. */
  private addRows(count: number, mayOverlap: boolean): void {
    const { delta } = this;
    const { scanRows } = this.store.arena;
    for (let from = 0; from < count * ScanRow.words; from += ScanRow.words) {
      if ((scanRows[from + ScanRow.visible] | scanRows[from + ScanRow.visible + 1]) === 0) continue;
      const cluster = scanRows[from + ScanRow.cluster];
      const known = mayOverlap ? delta.findRow(cluster) : -1;
      const to = known < 0 ? delta.addRow(cluster) : known;
      const { rows } = delta;
      for (let word: number = ScanRow.visible; word < ScanRow.words; word++) rows[to + word] |= scanRows[from + word];
    }
  }
}
