// Turns an aim into runs: clusters, each with the lanes that match. The `scan` kernel does the work, a few dozen cells
// in a step. A step takes each cell whole, so a paused scan holds no place inside an index that a write could rearrange.

import { isUnloaded } from '../../storage/entities/page.js';
import { Limit, ScanRow } from '../../storage/layout/clusters.js';
import type { RunList } from '../../storage/layout/lanes.js';
import { AimFlag, ScanMode, Scratch } from '../../storage/layout/scratch.js';
import { deliver } from '../../storage/memory/deliver.js';
import { Need } from '../../storage/space/cold-land.js';
import type { Store } from '../../storage/store.js';
import { copyScanRows } from '../results/copy-ids.js';
import type { Aim } from '../shapes/aim.js';
import { type Filter, TABLE_BITS } from '../shapes/filter.js';
import { PendingSquares } from './pending-squares.js';

const STARTS = ScanMode.starts | ScanMode.oversized;

export class Scan {
  private readonly store: Store;
  private readonly pending: PendingSquares;
  private isWaitingToStart = false;

  constructor(store: Store) {
    this.store = store;
    this.pending = new PendingSquares(store);
  }

  start(aim: Aim): void {
    // A convex aim's box bounds only what is in the grid, so the oversized tier may match even if it is empty.
    this.isWaitingToStart = !aim.isEmpty || aim.kind === AimFlag.convex;
    this.pending.length = 0;
  }

  stop(): void {
    this.isWaitingToStart = false;
    this.pending.length = 0;
  }

  get isDone(): boolean {
    return this.isWaitingToStart === false && this.pending.length === 0;
  }

  /** Adds the runs of the next few cells. Without `testLanes` it reads no entity page. */
  step(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean): void {
    const mode = testLanes ? ScanMode.tests : 0;
    const first = this.beginStep(aim, filter, testLanes ? Need.pages : Need.summaries);
    this.finishStep(filter, runs, mode, 0, this.store.arena.kernels.scan(first | mode, 0));
  }

  /** `step`, but it goes on while the hits fit in `ids`, from `start` on. Returns where they end. */
  stepInto(aim: Aim, filter: Filter, runs: RunList, ids: Float64Array, start: number): number {
    if (this.checksTables(filter)) {
      this.step(aim, filter, runs, true);
      return start;
    }
    let mode = this.beginStep(aim, filter, Need.pages) | ScanMode.tests | ScanMode.copies;
    const { arena } = this.store;
    const { kernels, scratchI32 } = arena;
    for (let end = start; ; mode &= ~STARTS) {
      const count = kernels.scan(mode, Math.min(ids.length - end, Limit.scratchIds));
      if (count > 0) {
        deliver(arena, scratchI32[Scratch.copiedCount], ids, end);
        end += scratchI32[Scratch.copiedCount];
        if (scratchI32[Scratch.copiedUpTo] < count)
          end = copyScanRows(arena, scratchI32[Scratch.copiedUpTo], count, ids, end);
        if (scratchI32[Scratch.copiedUpTo] < count) {
          this.finishStep(filter, runs, ScanMode.tests, scratchI32[Scratch.copiedUpTo], count);
          return end;
        }
      }
      if (!this.kernelHasMore) return end;
    }
  }

  /** `step`, but it returns how many hits it found in place of adding their runs, wherever it can. */
  stepCounting(aim: Aim, filter: Filter, runs: RunList): number {
    if (this.checksTables(filter)) {
      this.step(aim, filter, runs, true);
      return 0;
    }
    let mode = this.beginStep(aim, filter, Need.pages) | ScanMode.tests;
    const { kernels, scratchI32 } = this.store.arena;
    let hits = 0;
    do {
      if (kernels.scan(mode, 0) > 0) hits += scratchI32[Scratch.admittedHits];
      mode = ScanMode.tests;
    } while (this.kernelHasMore);
    return hits;
  }

  /** Adds all of an aim's runs at once. */
  collect(aim: Aim, filter: Filter, runs: RunList, testLanes: boolean): void {
    const mode = testLanes ? ScanMode.tests : 0;
    this.addRuns(filter, runs, 0, this.firstRows(aim, filter, mode));
    while (this.hasMoreRows) this.addRuns(filter, runs, 0, this.nextRows(aim, filter, mode));
  }

  /**
   * Starts a scan whose rows stay in the scratch area, and returns how many its first kernel call has made. Nothing else
   * may use that area for as long as it `hasMoreRows`.
   */
  firstRows(aim: Aim, filter: Filter, mode: number): number {
    this.start(aim);
    if (!this.isDone) return this.makeRows(filter, mode | this.beginStep(aim, filter, Need.pages));
    const { scratchI32 } = this.store.arena;
    scratchI32[Scratch.pendingBlockCount] = scratchI32[Scratch.pendingNodeCount] = 0;
    return 0;
  }

  get hasMoreRows(): boolean {
    return this.kernelHasMore || this.pending.length > 0;
  }

  nextRows(aim: Aim, filter: Filter, mode: number): number {
    return this.makeRows(filter, this.kernelHasMore ? mode : mode | this.beginStep(aim, filter, Need.pages));
  }

  /** A cluster of a table that the filter rules out may have a row, but has no lanes in it. */
  private makeRows(filter: Filter, mode: number): number {
    const count = this.store.arena.kernels.scan(mode, 0);
    if (this.checksTables(filter)) this.emptyOtherTables(filter, count);
    return count;
  }

  private emptyOtherTables(filter: Filter, count: number): void {
    const { store } = this;
    const { scanRows } = store.arena;
    for (let row = 0; row < count * ScanRow.words; row += ScanRow.words) {
      if (filter.hasTable(store.tableOf(scanRows[row + ScanRow.cluster]))) continue;
      for (let word: number = ScanRow.visible; word < ScanRow.words; word++) scanRows[row + word] = 0;
    }
  }

  /** Copies some of the scratch area's rows to a list. */
  private addRuns(filter: Filter, runs: RunList, first: number, count: number): void {
    const { store } = this;
    const { scanRows, i32 } = store.arena;
    const needsCheck = this.checksTables(filter) || filter.resident === true;
    for (let row = first * ScanRow.words; row < count * ScanRow.words; row += ScanRow.words) {
      const cluster = scanRows[row + ScanRow.cluster];
      if (needsCheck && (!filter.hasTable(store.tableOf(cluster)) || (filter.resident && isUnloaded(i32, cluster))))
        continue;
      runs.push(
        cluster | scanRows[row + ScanRow.flags],
        scanRows[row + ScanRow.visible],
        scanRows[row + ScanRow.visible + 1],
      );
    }
  }

  private get kernelHasMore(): boolean {
    const { scratchI32 } = this.store.arena;
    return (scratchI32[Scratch.pendingBlockCount] | scratchI32[Scratch.pendingNodeCount]) !== 0;
  }

  /** Hands the aim and the next nodes to the kernel, and returns the `ScanMode` bits for its first call. */
  private beginStep(aim: Aim, filter: Filter, need: Need): number {
    const { arena, coldLand } = this.store;
    const isFirst = this.isWaitingToStart;
    const mayLoad = coldLand !== undefined && filter.resident === false && !coldLand.isEmpty;
    this.isWaitingToStart = false;
    aim.load(arena, filter);
    if (isFirst === true && (!mayLoad || this.pending.startInColdLand(filter, need))) return STARTS;
    this.pending.resume(filter, need, mayLoad);
    return isFirst ? ScanMode.oversized : 0;
  }

  /** Adds the rows from `first` to `count` and the rest of the cells that the kernel has begun, and pauses. */
  private finishStep(filter: Filter, runs: RunList, mode: number, first: number, count: number): void {
    const { kernels, scratchI32 } = this.store.arena;
    this.addRuns(filter, runs, first, count);
    while (scratchI32[Scratch.pendingBlockCount] > 0) this.addRuns(filter, runs, 0, kernels.scan(mode, 0));
    if (scratchI32[Scratch.pendingNodeCount] > 0) this.pending.pause();
  }

  private checksTables(filter: Filter): boolean {
    const { tables, ghostTables } = this.store;
    return (
      (filter.owned === true && ghostTables.length > 0) || (filter.tables !== undefined && tables.length > TABLE_BITS)
    );
  }
}
