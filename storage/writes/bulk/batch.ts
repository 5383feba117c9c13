// A batch is some clusters' lanes laid out as dense f64 rows, which `update` lends and `spawnMany` fills.
// `assembly/bulk/batch-entry.ts` says which lane each row stands for.

import { BatchArea, BatchColumn, BatchEntry, RowTarget } from '../../layout/batch.js';
import { Limit, Run } from '../../layout/clusters.js';
import { Section } from '../../layout/globals.js';
import { countLanes, hasLane, nextLane } from '../../layout/lanes.js';
import type { Arena } from '../../memory/arena.js';
import type { ColumnPlace } from '../../schema/archetype.js';

/** Enough to make the callback's cost vanish, and few enough to stay in the first-level cache. */
const PREFERRED_ROWS = 512;
/** The kernels copy whole vectors, up to this many rows past the last. */
const SPARE_ROWS = 8;
const FIRST_ROW = Section.workspace + BatchArea.rows;
const ROW_WORDS = Section.workspace + Section.workspaceWords - FIRST_ROW;
export const MAX_BATCH_COLUMNS = Math.floor(ROW_WORDS / 2 / (Limit.lanes + SPARE_ROWS));

export class Batch {
  readonly maxRows: number;
  entryCount = 0;
  rowCount = 0;
  private listedCount = 0;
  private readonly arena: Arena;

  constructor(arena: Arena, columnCount: number) {
    this.arena = arena;
    const fitting = Math.floor(ROW_WORDS / 2 / columnCount) - SPARE_ROWS;
    this.maxRows = Math.min(fitting & -SPARE_ROWS, PREFERRED_ROWS);
  }

  /** Where the rows of the batch's nth column lie. */
  rowsAddress(position: number): number {
    return FIRST_ROW + position * (this.maxRows + SPARE_ROWS) * 2;
  }

  view(rowsAddress: number): Float64Array {
    return new Float64Array(this.arena.memory.buffer, rowsAddress * 4, this.maxRows);
  }

  entry(index: number): number {
    return Section.workspace + index * BatchEntry.words;
  }

  /** Starts anew with as many runs as fit, and returns where it stopped. */
  take(runs: Int32Array, start: number, end: number): number {
    const { i32 } = this.arena;
    let entryCount = 0;
    let rowCount = 0;
    let at = start;
    for (; at < end && entryCount < BatchEntry.capacity; at += Run.words) {
      const cluster = runs[at + Run.cluster];
      const low = runs[at + Run.low];
      const high = runs[at + Run.high];
      const count = countLanes(low, high);
      if (rowCount + count > this.maxRows) break;
      const entry = this.entry(entryCount++);
      i32[entry + BatchEntry.cluster] = cluster;
      i32[entry + BatchEntry.lanesLow] = low;
      i32[entry + BatchEntry.lanesHigh] = high;
      i32[entry + BatchEntry.firstRow] = rowCount;
      i32[entry + BatchEntry.count] = count;
      i32[entry + BatchEntry.suspectsLow] =
        i32[entry + BatchEntry.suspectsHigh] =
        i32[entry + BatchEntry.keepsStrays] =
          0;
      rowCount += count;
    }
    this.entryCount = entryCount;
    this.rowCount = rowCount;
    return at;
  }

  /** Adds a column to the next `gather` or `scatter`. */
  list({ offset, type, axis }: ColumnPlace, rowsAddress: number): void {
    const { i32 } = this.arena;
    const column = Section.workspace + BatchArea.columns + this.listedCount++ * BatchColumn.words;
    i32[column + BatchColumn.offset] = offset;
    i32[column + BatchColumn.type] = type;
    i32[column + BatchColumn.axis] = axis;
    i32[column + BatchColumn.rows] = rowsAddress;
  }

  /** Fills rows from part of a column that has a value for each row of a load, or one for all. */
  load(rowsAddress: number, values: Float64Array, start: number, end: number): void {
    const { f64 } = this.arena;
    const first = rowsAddress >> 1;
    if (values.length === 1) f64.fill(values[0], first, first + end - start);
    else f64.set(values.subarray(start, end), first);
  }

  gather(): void {
    this.arena.kernels.gather(this.entryCount, this.listedCount);
    this.listedCount = 0;
  }

  gatherOne(column: ColumnPlace, rowsAddress: number): void {
    this.list(column, rowsAddress);
    this.gather();
  }

  /** Sets each entry's changed lanes. */
  scatter(stamp: number): void {
    this.arena.kernels.scatter(this.entryCount, this.listedCount, stamp);
    this.listedCount = 0;
  }

  /** Runs the `advance` kernel on the listed columns. False if it has left the batch alone. */
  advance(time: number, stamp: number): boolean {
    const isDone = this.arena.kernels.advance(this.entryCount, this.listedCount, time, stamp) !== 0;
    this.listedCount = 0;
    return isDone;
  }

  /** Writes each row to its `RowTarget`. It works in the column after the listed ones. */
  scatterTo(targets: Int32Array): void {
    const { arena, listedCount } = this;
    const targetRows = this.rowsAddress(listedCount);
    arena.i32.set(targets, targetRows);
    arena.kernels.scatterRows(targets.length / RowTarget.words, listedCount, targetRows);
    this.listedCount = 0;
  }
}

/** The lane of the nth row that a set of lanes fills. */
export function laneOfRow(low: number, high: number, row: number): number {
  if (hasLane(low, high, row)) return row;
  let lane = nextLane(low, high, countLanes(low, high));
  for (let hole = nextLane(~low, ~high, 0); hole < row; hole = nextLane(~low, ~high, hole + 1)) {
    lane = nextLane(low, high, lane + 1);
  }
  return lane;
}
