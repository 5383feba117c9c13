// Finds what a view's ranges hold now: a row for each cluster, with the lanes that may stay visible, and those of them
// that were written or filled since the last poll. For most views that is one kernel call.

import { Limit, Run, RunFlag, ScanRow } from '../../storage/layout/clusters.js';
import { RunList } from '../../storage/layout/lanes.js';
import { ScanMode, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { RunIndex } from '../scan/run-index.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Delta } from './delta.js';
import { NamedIds } from './named-ids.js';
import type { Point, Range, View } from './view.js';

const bounds = new RoundedBox();

/** A quick test that rules out most eyes for a cluster. It widens the radius a little to cover rounding. */
function isClearlyBeyond({ x, y }: Point, radius: number, { minX, minY, maxX, maxY }: RoundedBox): boolean {
  const limit = 1.001 * radius + (Math.abs(x) + Math.abs(y)) * 2 ** -40;
  return x < minX - limit || x > maxX + limit || y < minY - limit || y > maxY + limit;
}

export class Sight {
  readonly named: NamedIds;
  private readonly store: Store;
  private readonly scan: Scan;
  private readonly aim = new Aim();
  private readonly runs = new RunList();
  private readonly more = new RunList();
  private readonly index = new RunIndex(this.runs);

  constructor(store: Store) {
    this.store = store;
    this.named = new NamedIds(store);
    this.scan = new Scan(store);
  }

  /** Fills the delta's rows. If `isStill`, a cluster that nobody wrote since the last poll is left untested. */
  gather(view: View, isStill: boolean, delta: Delta): void {
    const { runs, aim, store, scan, named } = this;
    const range = view.ranges[0];
    const since = store.clock.stampOf(view.polledAt);
    const mode = ScanMode.tests | ScanMode.polls | (isStill ? ScanMode.skipsUnwritten : 0);
    runs.length = 0;
    named.locate(view);
    store.arena.scratchI32[Scratch.polledAt] = since;
    view.point(aim, range, range.leaveRadius);
    const count = scan.collectAs(aim, range.filter, runs, mode, view.isPlain);
    if (count >= 0 && count + named.forcedCount <= Limit.scratchRuns) {
      delta.rows = store.arena.scanRows;
      delta.length = count * ScanRow.words;
    } else {
      if (count > 0) scan.addRuns(range.filter, runs, 0, count);
      this.gatherMore(view, mode);
      this.writeRows(delta, since);
    }
    named.apply(delta, since);
  }

  /** Answers in `Scratch.lanes` with those of some lanes that are not near enough to enter. */
  findFar(view: View, cluster: number, lanesLow: number, lanesHigh: number): void {
    const { store, aim } = this;
    const { scratchI32, kernels } = store.arena;
    let low = lanesLow;
    let high = lanesHigh;
    const space = store.spaces.of(cluster);
    if (view.eyePoints.length > 0) bounds.readCluster(store.arena, cluster);
    for (const range of view.ranges) {
      if (!range.filter.hasTable(store.tableOf(cluster))) continue;
      for (let eye = -1; eye < view.eyePoints.length && (low | high) !== 0; eye++) {
        const from = eye < 0 ? view : view.eyePoints[eye];
        if (from.space !== space || (eye >= 0 && isClearlyBeyond(from, range.enterRadius, bounds))) continue;
        view.point(aim, range, range.enterRadius, from);
        aim.load(store.arena, range.filter);
        kernels.match(cluster, low, high, 0);
        low &= ~scratchI32[Scratch.lanes];
        high &= ~scratchI32[Scratch.lanes + 1];
      }
    }
    scratchI32[Scratch.lanes] = low;
    scratchI32[Scratch.lanes + 1] = high;
  }

  /** Adds the view's other ranges and eyes to the runs. */
  private gatherMore(view: View, mode: number): void {
    const { store, index } = this;
    index.rebuild();
    for (let range = 1; range < view.ranges.length; range++) this.addRange(view, view.ranges[range], view, mode);
    for (const eye of view.eyePoints) for (const range of view.ranges) this.addRange(view, range, eye, mode);
    for (const space of view.coversAllSpaces ? store.spaces.others.values() : []) {
      if (space.parkedFrom === undefined)
        this.addRange(view, view.ranges[0], { space, x: 0, y: 0, z: 0, is3D: false }, mode);
    }
  }

  private addRange(view: View, range: Range, from: Point, mode: number): void {
    const { runs, more, aim } = this;
    more.length = 0;
    view.point(aim, range, range.leaveRadius, from);
    this.scan.collectAs(aim, range.filter, more, mode, false);
    for (let at = 0; at < more.length; at += Run.words) {
      const run = this.index.runOf(more.words[at + Run.cluster] & ~RunFlag.all);
      for (let word = 0; word < Run.words; word++) runs.words[run + word] |= more.words[at + word];
    }
  }

  /** Turns the runs into rows like those of the kernel. */
  private writeRows(delta: Delta, since: number): void {
    const { arrivals, changes } = this.store;
    const { words, length } = this.runs;
    const rows = delta.resize(length / Run.words + this.named.forcedCount);
    delta.length = (length / Run.words) * ScanRow.words;
    for (let run = 0, row = 0; run < length; run += Run.words, row += ScanRow.words) {
      const cluster = words[run + Run.cluster] & ~RunFlag.all;
      const low = words[run + Run.low];
      const high = words[run + Run.high];
      arrivals.findAfter(cluster, since);
      changes.findAfter(cluster, since);
      rows[row + ScanRow.cluster] = cluster;
      rows[row + ScanRow.flags] = words[run + Run.cluster] & RunFlag.all;
      rows[row + ScanRow.visible] = low;
      rows[row + ScanRow.visible + 1] = high;
      rows[row + ScanRow.changed] = changes.low & low;
      rows[row + ScanRow.changed + 1] = changes.high & high;
      rows[row + ScanRow.entered] = arrivals.low & low;
      rows[row + ScanRow.entered + 1] = arrivals.high & high;
    }
  }
}
