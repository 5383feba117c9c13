// A counting sort of the rows of a bulk load by partition. It works outside the arena, so it leaves no hole there.

import { HinterlandError } from '../../base/errors.js';
import { Located } from '../../layout/batch.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody, MAX_CELLS } from '../../schema/geometry.js';
import { MAX_HALF_EXTENT_CELLS } from '../../space/place.js';
import type { Space } from '../../space/space.js';
import { Arrival, Arrivals, packSpot } from '../../space/spots.js';
import type { Store } from '../../store.js';
import { Batch } from './batch.js';
import { CellPlan } from './cell-plan.js';
import { Group, Groups } from './partition-groups.js';
import type { SpawnColumns } from './spawn-columns.js';

/** The columns of the batch in which rows are located. */
const enum Rows {
  low = 0,
  high = 1,
  radius = 2,
  /** One for each axis. */
  located = 3,
  count = 6,
}

const ZERO = Float64Array.of(0);

export class PartitionSort {
  /** Sorted by group, once `sort` has run. */
  readonly arrivals: Arrivals;
  readonly groups = new Groups();
  /** Arrivals with their group in place of their row. The caller may reuse it after the sort, as new memory is slow. */
  readonly unsorted: Int32Array;
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly numbers: Float64Array[];
  private readonly batch: Batch;

  constructor(store: Store, table: Archetype, { count, numbers }: SpawnColumns) {
    this.store = store;
    this.table = table;
    this.numbers = numbers;
    this.batch = new Batch(store.arena, Rows.count);
    this.arrivals = new Arrivals(count, table.axes);
    this.unsorted = new Int32Array(count * Arrival.words);
  }

  /** Checks every body on the way. Returns the groups in the order of their arrivals. */
  sort(space: Space): number[] {
    const { batch, unsorted } = this;
    const count = unsorted.length / Arrival.words;
    for (let start = 0; start < count; start += batch.maxRows) {
      this.group(start, Math.min(start + batch.maxRows, count));
    }
    const { words } = this.groups;
    const order = this.groups.inZOrder();
    new CellPlan(this.store, this.table, space, words, order).make();
    let start = 0;
    for (const group of order) {
      const size = words[group + Group.end] * Arrival.words;
      words[group + Group.end] = start;
      start += size;
    }
    distribute(unsorted, words, this.arrivals.words);
    return order;
  }

  private locate(start: number, end: number): void {
    const { batch, numbers } = this;
    const { axes, isBox } = this.table;
    const lows = batch.rowsAddress(Rows.low);
    const highs = isBox ? batch.rowsAddress(Rows.high) : lows;
    const radii = batch.rowsAddress(Rows.radius);
    // These rows stay as they are from one batch to the next.
    if (start === 0) batch.load(batch.rowsAddress(Rows.located + 2), ZERO, start, end);
    if (start === 0 || !isBox) batch.load(radii, isBox ? ZERO : numbers[axes], start, end);
    for (let axis = 0; axis < axes; axis++) {
      batch.load(lows, numbers[axis], start, end);
      if (isBox) batch.load(highs, numbers[axes + axis], start, end);
      const located = batch.rowsAddress(Rows.located + axis);
      this.store.arena.kernels.locateRows(
        end - start,
        lows,
        highs,
        radii,
        located,
        MAX_HALF_EXTENT_CELLS,
        MAX_CELLS - 1,
      );
    }
  }

  private group(start: number, end: number): void {
    this.locate(start, end);
    const { batch, groups, unsorted } = this;
    const { i32 } = this.store.arena;
    const { spotsZ } = this.arrivals;
    const is3D = this.table.axes === 3;
    const first = batch.rowsAddress(Rows.located) | 0;
    const stride = (batch.rowsAddress(Rows.located + 1) - first) | 0;
    for (let row = start | 0, x = first; row < end; row++, x = (x + Located.words) | 0) {
      const y = (x + stride) | 0;
      const z = (y + stride) | 0;
      const spotX = i32[x | Located.spot];
      const spotY = i32[y | Located.spot];
      const spotZ = i32[z | Located.spot];
      if ((spotX | spotY | spotZ) & Located.needsCare) {
        this.groupWithCare(row);
        continue;
      }
      const group = groups.add(i32[x | Located.cell], i32[y | Located.cell], i32[z | Located.cell], 0);
      const to = Math.imul(row, Arrival.words);
      unsorted[to | Arrival.spotXY] = packSpot(spotX >>> Located.spotShift, spotY >>> Located.spotShift);
      unsorted[to | Arrival.row] = group;
      if (is3D) spotsZ[row] = spotZ >>> Located.spotShift;
    }
  }

  private groupWithCare(row: number): void {
    const { table, numbers, unsorted } = this;
    const { arena, filing } = this.store;
    for (let index = 0; index < table.geometryCount; index++)
      arena.body[index] = numbers[index][row % numbers[index].length];
    try {
      checkBody(arena, table, arena.body);
    } catch (error) {
      throw error instanceof HinterlandError ? new HinterlandError(error.code, `${error.message} (row ${row})`) : error;
    }
    filing.place.locateBody(table, arena.body);
    const { key, spot, flags } = filing.place;
    unsorted[row * Arrival.words + Arrival.spotXY] = packSpot(spot[0], spot[1]);
    unsorted[row * Arrival.words + Arrival.row] = this.groups.add(key[0], key[1], key[2], flags);
    if (table.axes === 3) this.arrivals.spotsZ[row] = spot[2];
  }
}

function distribute(unsorted: Int32Array, groups: Int32Array, arrivals: Int32Array): void {
  const { length } = unsorted;
  for (let from = 0, row = 0; from < length; from = (from + Arrival.words) | 0, row = (row + 1) | 0) {
    const end = (unsorted[from | Arrival.row] + Group.end) | 0;
    const to = groups[end];
    groups[end] = to + Arrival.words;
    arrivals[to | Arrival.spotXY] = unsorted[from | Arrival.spotXY];
    arrivals[to | Arrival.row] = row;
  }
}
