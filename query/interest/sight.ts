// Finds what a view's ranges hold now: a row for each cluster, with the lanes that may stay visible, and those of them
// that were written or filled since the last poll. For most views that is one kernel call.

import { Run, RunFlag, ScanRow } from '../../storage/layout/clusters.js';
import { clusterAt, hasLane, highBit, laneAt, lowBit, RunList } from '../../storage/layout/lanes.js';
import { AimFlag, ScanMode, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { RunIndex } from '../scan/run-index.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Delta } from './delta.js';
import type { Point, Range, View } from './view.js';

const bounds = new RoundedBox();

/** A quick test that rules out most eyes for a cluster. It widens the radius a little to cover rounding. */
function isClearlyBeyond({ x, y }: Point, radius: number, { minX, minY, maxX, maxY }: RoundedBox): boolean {
  const limit = 1.001 * radius + (Math.abs(x) + Math.abs(y)) * 2 ** -40;
  return x < minX - limit || x > maxX + limit || y < minY - limit || y > maxY + limit;
}

export class Sight {
  /** The lanes that are seen whatever their distance. In place of its cluster, each has the number of its row. */
  readonly forced = new RunList();
  private readonly store: Store;
  private readonly scan: Scan;
  private readonly aim = new Aim();
  private readonly runs = new RunList();
  private readonly more = new RunList();
  private readonly index = new RunIndex(this.runs);

  constructor(store: Store) {
    this.store = store;
    this.scan = new Scan(store);
  }

  /** Fills the delta's rows. If `isStill`, a cluster that nobody wrote since the last poll is left untested. */
  gather(view: View, isStill: boolean, delta: Delta): void {
    const { runs, aim, store, scan } = this;
    const range = view.ranges[0];
    const since = store.clock.stampOf(view.polledAt);
    const mode = ScanMode.tests | ScanMode.polls | (isStill ? ScanMode.skipsUnwritten : 0);
    runs.length = this.forced.length = 0;
    store.arena.scratchI32[Scratch.polledAt] = since;
    view.point(aim, range, range.leaveRadius);
    const count = scan.collectAs(aim, range.filter, runs, mode, view.isPlain);
    if (count >= 0 && this.holdsFollowed(view, count)) {
      delta.rows = store.arena.scanRows;
      delta.length = count * ScanRow.words;
      return;
    }
    if (count > 0) scan.addRuns(range.filter, runs, 0, count);
    this.gatherMore(view, mode);
    this.writeRows(delta, since);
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

  /** The followed entity is at the centre of the view, so it is in the rows unless the filter stops it. */
  private holdsFollowed({ followedAt, ranges }: View, count: number): boolean {
    if (followedAt === 0 || !(ranges[0].filter.flags & AimFlag.prunes)) return true;
    const { scanRows } = this.store.arena;
    for (let row = 0; row < count * ScanRow.words; row += ScanRow.words) {
      if (scanRows[row + ScanRow.cluster] !== clusterAt(followedAt)) continue;
      // An untested row says nothing of the filter.
      const isTested = !(scanRows[row + ScanRow.flags] & RunFlag.untested);
      return (
        isTested && hasLane(scanRows[row + ScanRow.visible], scanRows[row + ScanRow.visible + 1], laneAt(followedAt))
      );
    }
    return false;
  }

  /** Adds the view's other ranges, eyes and forced ids to the runs, and takes out the hidden ones. */
  private gatherMore(view: View, mode: number): void {
    const { runs, store, index } = this;
    index.rebuild();
    for (let range = 1; range < view.ranges.length; range++) this.addRange(view, view.ranges[range], view, mode);
    for (const eye of view.eyePoints) for (const range of view.ranges) this.addRange(view, range, eye, mode);
    for (const space of view.coversAllSpaces ? store.spaces.others.values() : []) {
      if (space.parkedFrom === undefined)
        this.addRange(view, view.ranges[0], { space, x: 0, y: 0, z: 0, is3D: false }, mode);
    }
    if (view.followedAt !== 0 && !view.hidden?.has(view.follow)) this.force(view.followedAt);
    for (const id of view.always ?? []) this.force(store.findUnparked(id));
    for (const id of view.hidden ?? []) {
      const location = store.directory.find(id);
      if (location === 0) continue;
      const run = index.runOf(clusterAt(location));
      runs.words[run + Run.low] &= ~lowBit(laneAt(location));
      runs.words[run + Run.high] &= ~highBit(laneAt(location));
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

  private force(location: number): void {
    if (location === 0) return;
    const run = this.index.runOf(clusterAt(location));
    const lane = laneAt(location);
    this.runs.words[run + Run.low] |= lowBit(lane);
    this.runs.words[run + Run.high] |= highBit(lane);
    this.forced.push(run / Run.words, lowBit(lane), highBit(lane));
  }

  /** Turns the runs into rows like those of the kernel. */
  private writeRows(delta: Delta, since: number): void {
    const { arrivals, changes } = this.store;
    const { words, length } = this.runs;
    const rows = delta.resize(length / Run.words);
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
