// The union of many circles: each circle's runs are merged by cluster, so every entity comes once.

import { isList, isNumber, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { Run, RunFlag } from '../../storage/layout/clusters.js';
import { RunList } from '../../storage/layout/lanes.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { RunIndex } from '../scan/run-index.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import type { Filter } from '../shapes/filter.js';
import { offsetFrom } from '../shapes/rounded-box.js';

const enum Circle {
  x = 0,
  y = 1,
  radius = 2,
  values = 3,
}

export class Circles {
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly aim = new Aim();
  private readonly scan: Scan;
  private readonly admitted = new RunList();
  private readonly runs: RunList;
  private readonly index: RunIndex;
  private values = new Float64Array(0);
  private length = 0;

  /** `runs` is where `collect` leaves its answer. */
  constructor(store: Store, filter: Filter, runs: RunList) {
    this.store = store;
    this.filter = filter;
    this.runs = runs;
    this.index = new RunIndex(runs);
    this.scan = new Scan(store);
    this.aim.kind = AimFlag.round;
  }

  /** Copies the circles, so the caller may reuse its arrays during the walk. */
  parse(xs: ArrayLike<number>, ys: ArrayLike<number>, radii: number | ArrayLike<number>): void {
    const radiusCount = typeof radii === 'number' ? xs?.length : radii?.length;
    if (!isList(xs) || !isList(ys) || ys.length !== xs.length || radiusCount !== xs.length || Number.isNaN(radii)) {
      fail(
        'INVALID_QUERY',
        `circles needs equally many xs, ys and radii, got ${show(xs)}, ${show(ys)}, ${show(radii)}`,
      );
    }
    for (let index = 0; index < xs.length; index++) {
      const radius = typeof radii === 'number' ? radii : radii[index];
      if (!isNumber(xs[index]) || !isNumber(ys[index]) || !isNumber(radius)) {
        fail('INVALID_QUERY', `circles: circle ${index} is ${show([xs[index], ys[index], radius])}`);
      }
    }
    this.length = xs.length * Circle.values;
    if (this.values.length < this.length) this.values = new Float64Array(this.length);
    for (let index = 0; index < xs.length; index++) {
      this.values[index * Circle.values + Circle.x] = xs[index];
      this.values[index * Circle.values + Circle.y] = ys[index];
      this.values[index * Circle.values + Circle.radius] = typeof radii === 'number' ? radii : radii[index];
    }
  }

  collect(): void {
    const { admitted, runs, index } = this;
    const { kernels, scratchI32 } = this.store.arena;
    index.rebuild();
    for (let circle = 0; circle < this.length; circle += Circle.values) {
      this.aimAt(circle);
      admitted.length = 0;
      this.scan.collect(this.aim, this.filter, admitted, false);
      for (let at = 0; at < admitted.length; at += Run.words) {
        const cluster = admitted.words[at + Run.cluster] & ~RunFlag.all;
        const contained = admitted.words[at + Run.cluster] & RunFlag.contained;
        const run = index.runOf(cluster);
        // Where players crowd, most lanes have matched already.
        const low = admitted.words[at + Run.low] & ~runs.words[run + Run.low];
        const high = admitted.words[at + Run.high] & ~runs.words[run + Run.high];
        runs.words[run + Run.cluster] |= contained;
        if ((low | high) === 0) continue;
        kernels.match(cluster, low, high, contained);
        runs.words[run + Run.low] |= scratchI32[Scratch.lanes];
        runs.words[run + Run.high] |= scratchI32[Scratch.lanes + 1];
      }
    }
  }

  /** Answers in `Scratch.lanes`, as the `match` kernel does for one aim. */
  match(cluster: number, low: number, high: number): void {
    const { arena } = this.store;
    this.aim.box.readCluster(arena, cluster);
    const { minX, minY, maxX, maxY } = this.aim.box;
    let hitsLow = 0;
    let hitsHigh = 0;
    for (let circle = 0; circle < this.length; circle += Circle.values) {
      const x = offsetFrom(minX, maxX, this.values[circle + Circle.x]);
      const y = offsetFrom(minY, maxY, this.values[circle + Circle.y]);
      if (Math.max(Math.abs(x), Math.abs(y)) > this.values[circle + Circle.radius]) continue;
      this.aimAt(circle);
      this.aim.load(arena, this.filter);
      arena.kernels.match(cluster, low, high, 0);
      hitsLow |= arena.scratchI32[Scratch.lanes];
      hitsHigh |= arena.scratchI32[Scratch.lanes + 1];
    }
    arena.scratchI32[Scratch.lanes] = hitsLow;
    arena.scratchI32[Scratch.lanes + 1] = hitsHigh;
  }

  private aimAt(circle: number): void {
    const { values } = this;
    this.aim.box.setBall(
      values[circle + Circle.x],
      values[circle + Circle.y],
      0,
      values[circle + Circle.radius],
      false,
    );
  }
}
