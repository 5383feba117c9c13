// Finds what a view's ranges hold now: one run for each cluster, with the lanes that may stay visible.

import { clusterAt, highBit, laneAt, lowBit, RunList } from '../../storage/layout/lanes.js';
import { Run, RunFlag } from '../../storage/layout/clusters.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { RunIndex } from '../scan/run-index.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import type { View } from './view.js';

const BEFORE_ALL_STAMPS = -1;

export class Sight {
  readonly runs = new RunList();
  /** The lanes that are seen whatever their distance. In place of its cluster, each has the number of its run. */
  readonly forced = new RunList();
  private readonly store: Store;
  private readonly scan: Scan;
  private readonly aim = new Aim();
  private readonly more = new RunList();
  private readonly index = new RunIndex(this.runs);

  constructor(store: Store) {
    this.store = store;
    this.scan = new Scan(store);
    this.aim.hint = AimFlag.polls;
  }

  /** If `isStill`, a cluster that nobody wrote since the view's last poll is left untested. */
  gather(view: View, isStill: boolean): void {
    const { runs, aim, store } = this;
    const { ranges, followedAt } = view;
    runs.length = this.forced.length = 0;

    store.arena.scratchI32[Scratch.writtenSince] = isStill ? store.clock.stampOf(view.polledAt) : BEFORE_ALL_STAMPS;
    view.point(aim, ranges[0], ranges[0].leaveRadius);
    this.scan.collect(aim, ranges[0].filter, runs, true);
    if (followedAt !== 0 && !view.hidden?.has(view.follow)) this.force(followedAt, this.searchRun(clusterAt(followedAt)));
    if (ranges.length > 1 || view.always !== undefined || view.hidden !== undefined || view.eyePoints.length > 0) this.gatherMore(view);
  }

  /** Answers in `Scratch.lanes` with those of some lanes that are not near enough to enter. */
  findFar(view: View, cluster: number, lanesLow: number, lanesHigh: number): void {
    const { store, aim } = this;
    const { scratchI32, kernels } = store.arena;
    let low = lanesLow;
    let high = lanesHigh;
    for (let index = 0; index < view.ranges.length && (low | high) !== 0; index++) {
      const range = view.ranges[index];
      if (!range.filter.hasTable(store.tableOf(cluster))) continue;
      for (const from of [view, ...view.eyePoints]) {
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

  private gatherMore(view: View): void {
    const { runs, more, aim } = this;
    this.index.rebuild();
    for (const from of [view, ...view.eyePoints])
    for (let index = from === view ? 1 : 0; index < view.ranges.length; index++) {
      const range = view.ranges[index];
      more.length = 0;
      view.point(aim, range, range.leaveRadius, from);
      this.scan.collect(aim, range.filter, more, true);
      for (let at = 0; at < more.length; at += Run.words) {
        const run = this.index.runOf(more.words[at + Run.cluster] & ~RunFlag.all);
        runs.words[run + Run.cluster] |= more.words[at + Run.cluster];
        runs.words[run + Run.low] |= more.words[at + Run.low];
        runs.words[run + Run.high] |= more.words[at + Run.high];
      }
    }
    for (const id of view.always ?? []) {
      const location = this.store.directory.find(id);
      if (location !== 0) this.force(location, this.index.runOf(clusterAt(location)));
    }
    for (const id of view.hidden ?? []) {
      const location = this.store.directory.find(id);
      if (location === 0) continue;
      const run = this.index.runOf(clusterAt(location));
      runs.words[run + Run.low] &= ~lowBit(laneAt(location));
      runs.words[run + Run.high] &= ~highBit(laneAt(location));
    }
  }

  private force(location: number, run: number): void {
    const lane = laneAt(location);
    this.runs.words[run + Run.low] |= lowBit(lane);
    this.runs.words[run + Run.high] |= highBit(lane);
    this.forced.push(run / Run.words, lowBit(lane), highBit(lane));
  }

  /** `RunIndex.runOf` for the one lookup that most polls need, which is not worth an index. */
  private searchRun(cluster: number): number {
    const { words, length } = this.runs;
    for (let run = 0; run < length; run += Run.words)
      if ((words[run + Run.cluster] & ~RunFlag.all) === cluster) return run;
    this.runs.push(cluster, 0, 0);
    return length;
  }
}
