// Turns an aim into runs: clusters, each with the lanes that match. It goes a few cells at a time, and takes each
// cell whole, so that it never holds a place inside an index that a write could rearrange.

import type { RunList } from '../../storage/layout/lanes.js';
import { Run, RunFlag } from '../../storage/layout/clusters.js';
import { Global } from '../../storage/layout/globals.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import { Need } from '../../storage/pager.js';
import type { Store } from '../../storage/store.js';
import { LaneCopier } from '../results/lane-copier.js';
import type { Aim } from '../shapes/aim.js';
import { type Filter, TABLE_BITS } from '../shapes/filter.js';
import { CellWalk } from './cell-walk.js';

export class Scan {
  private readonly store: Store;
  private readonly cells: CellWalk;
  readonly copier: LaneCopier;
  private oversizedPending = false;

  constructor(store: Store) {
    this.store = store;
    this.cells = new CellWalk(store);
    this.copier = LaneCopier.of(store.arena);
  }

  start(aim: Aim): void {
    const { isEmpty } = aim;
    // A convex aim's box bounds only what is in the grid.
    this.oversizedPending = !isEmpty || aim.kind === AimFlag.convex;
    if (isEmpty) this.cells.stop();
    else this.cells.start(aim.box);
  }

  stop(): void {
    this.oversizedPending = false;
    this.cells.stop();
  }

  get isDone(): boolean {
    return this.oversizedPending === false && this.cells.isDone;
  }

  /** Adds the runs of the next few cells. Without `testLanes` it reads no entity page. */
  step(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean, need: Need): void {
    const { kernels } = this.store.arena;
    for (let more = this.queueCells(aim, filter, need); more; more = this.hasPendingBlocks) {
      this.addRuns(filter, runs, 0, kernels.admit(testLanes ? 1 : 0), testLanes ? 0 : RunFlag.untested);
    }
  }

  /** `step`, but the hits that fit go straight to `ids`, from `start` on. Returns where they end. */
  stepInto(aim: Aim, filter: Filter, runs: RunList, ids: Float64Array, start: number): number {
    const { kernels } = this.store.arena;
    let end = start;
    for (let more = this.queueCells(aim, filter, Need.pages); more; more = this.hasPendingBlocks) {
      const count = kernels.admit(1);
      const isDirect = runs.length === 0 && !this.checksTables(filter);
      const done = isDirect ? this.copier.copyQueued(count, ids, end) : 0;
      if (done > 0) end = this.copier.end;
      if (done < count) this.addRuns(filter, runs, done, count, 0);
    }
    return end;
  }

  /** `step`, but returns how many hits it found in place of adding their runs, wherever it can. */
  stepCounting(aim: Aim, filter: Filter, runs: RunList): number {
    const { kernels, scratchI32 } = this.store.arena;
    let hits = 0;
    for (let more = this.queueCells(aim, filter, Need.pages); more; more = this.hasPendingBlocks) {
      const count = kernels.admit(1);
      if (this.checksTables(filter)) this.addRuns(filter, runs, 0, count, 0);
      else if (count > 0) hits += scratchI32[Scratch.admittedHits];
    }
    return hits;
  }

  /** Adds all of an aim's runs at once. */
  collect(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean): void {
    this.start(aim);
    while (!this.isDone) this.step(aim, filter, runs, testLanes, Need.pages);
  }

  private get hasPendingBlocks(): boolean {
    return this.store.arena.scratchI32[Scratch.pendingBlockCount] > 0;
  }

  /** Hands the next cells and the aim to the kernels. False if there are no cells. */
  private queueCells(aim: Aim, filter: Filter, need: Need): boolean {
    const { arena } = this.store;
    const { scratchI32 } = arena;
    let blocks = this.cells.queue(scratchI32, filter.resident === true ? Need.resident : need);
    const oversized = arena.i32[Global.oversizedRoot];
    if (oversized !== 0 && this.oversizedPending) scratchI32[Scratch.pendingBlocks + blocks++] = oversized;
    this.oversizedPending = false;
    scratchI32[Scratch.pendingBlockCount] = blocks;
    aim.load(arena, filter);
    return blocks > 0;
  }

  private checksTables(filter: Filter): boolean {
    return filter.tables !== undefined && this.store.tables.length > TABLE_BITS;
  }

  private addRuns(filter: Filter, runs: RunList, first: number, count: number, untested: number): void {
    const { store } = this;
    const { scratchI32 } = store.arena;
    const checksTables = this.checksTables(filter);
    for (let at = Scratch.runs + first * Run.words; at < Scratch.runs + count * Run.words; at += Run.words) {
      const cluster = scratchI32[at + Run.cluster];
      if (checksTables && !filter.hasTable(store.tableOf(cluster & ~RunFlag.all))) continue;
      runs.push(cluster | untested, scratchI32[at + Run.low], scratchI32[at + Run.high]);
    }
  }
}
