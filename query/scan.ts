// Turns an aim into runs: clusters, each with the lanes that match. It goes a few cells at a time, and takes each
// cell whole, so that it never holds a place inside an index that a write could rearrange.

import { Global } from '../storage/globals.js';
import type { RunList } from '../storage/lanes.js';
import { Admitted, AimFlag, Scratch } from '../storage/layout.js';
import { Need } from '../storage/pager.js';
import type { Store } from '../storage/store.js';
import type { Aim } from './aim.js';
import { CellWalk } from './cell-walk.js';
import type { Filter } from './filter.js';

/** Set in the low bits of a run's cluster address. */
export const enum RunFlag {
  /** The cluster's whole box lies in the aim. */
  contained = 1,
  /** The run's lanes are the cluster's occupancy: the narrowphase has yet to see them. */
  untested = 2,
  all = 3,
}

/** Scanning several cells in one kernel call lets their cache misses overlap. */
const CELLS_PER_STEP = 16;
const TABLE_BITS = 32;

export class Scan {
  private readonly store: Store;
  private readonly cells: CellWalk;
  private oversizedPending = false;

  constructor(store: Store) {
    this.store = store;
    this.cells = new CellWalk(store);
  }

  start(aim: Aim): void {
    const { isEmpty } = aim;
    // A convex aim's box bounds only what is in the grid.
    this.oversizedPending = !isEmpty || aim.kind === AimFlag.convex;
    if (isEmpty) this.cells.stop();
    else this.cells.start(aim.core);
  }

  stop(): void {
    this.oversizedPending = false;
    this.cells.stop();
  }

  get isDone(): boolean {
    return !this.oversizedPending && this.cells.isDone;
  }

  /** Adds the runs of the next few cells. Without `testLanes` it reads no entity page. */
  step(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean, need: Need): void {
    const { store } = this;
    const { arena } = store;
    const { scratchI32 } = arena;
    const cellNeed = filter.resident ? Need.resident : need;
    let blocks = 0;
    for (
      let root = this.cells.next(cellNeed);
      root !== 0;
      root = blocks < CELLS_PER_STEP ? this.cells.next(cellNeed) : 0
    ) {
      scratchI32[Scratch.pendingBlocks + blocks++] = root;
    }
    if (this.oversizedPending && arena.i32[Global.oversizedRoot] !== 0) {
      scratchI32[Scratch.pendingBlocks + blocks++] = arena.i32[Global.oversizedRoot];
    }
    this.oversizedPending = false;
    if (blocks === 0) return;

    aim.load(arena, filter);
    scratchI32[Scratch.pendingBlockCount] = blocks;
    const untested = testLanes ? 0 : RunFlag.untested;
    const checksTables = store.tables.length > TABLE_BITS;
    do {
      const end = Scratch.admitted + arena.kernels.admit(testLanes ? 1 : 0) * Admitted.words;
      for (let at: number = Scratch.admitted; at < end; at += Admitted.words) {
        const cluster = scratchI32[at + Admitted.cluster];
        if (checksTables && !filter.hasTable(store.tableOf(cluster))) continue;
        const flags = scratchI32[at + Admitted.contained] | untested;
        runs.push(cluster | flags, scratchI32[at + Admitted.lanesLow], scratchI32[at + Admitted.lanesHigh]);
      }
    } while (scratchI32[Scratch.pendingBlockCount] > 0);
  }

  /** Adds all of an aim's runs at once. */
  collect(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean): void {
    this.start(aim);
    while (!this.isDone) this.step(aim, filter, runs, testLanes, Need.pages);
  }
}
