// A counting sort of the rows of a bulk load by partition. It works outside the arena, so it leaves no hole there.

import { naming } from '../../base/errors.js';
import { middleOf } from '../../base/intervals.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody, MAX_CELLS } from '../../schema/geometry.js';
import { MAX_HALF_EXTENT_CELLS, spotWithin } from '../../space/place.js';
import type { Space } from '../../space/space.js';
import { Arrival, Arrivals, packSpot } from '../../space/spots.js';
import type { Store } from '../../store.js';
import { CellPlan } from './cell-plan.js';
import { Group, Groups } from './partition-groups.js';
import type { SpawnColumns } from './spawn-columns.js';

/** A body at least this near the edge of the world takes the careful path. */
const MAX_PLAIN_CELLS = MAX_CELLS - 1;
const NO_RADIUS = Float64Array.of(0);

export class PartitionSort {
  /** Sorted by group, once `sort` has run. */
  readonly arrivals: Arrivals;
  readonly groups = new Groups();
  /** Arrivals with their group in place of their row. The caller may reuse it after the sort, as new memory is slow. */
  readonly unsorted: Int32Array;
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly numbers: Float64Array[];

  constructor(store: Store, table: Archetype, { count, numbers }: SpawnColumns) {
    this.store = store;
    this.table = table;
    this.numbers = numbers;
    this.arrivals = new Arrivals(count, table.axes);
    this.unsorted = new Int32Array(count * Arrival.words);
  }

  /** Checks every body on the way. Returns the groups in the order of their arrivals. */
  sort(space: Space): number[] {
    const { unsorted } = this;
    this.groupRows();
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

  private groupRows(): void {
    const { groups, unsorted, numbers } = this;
    const { axes, isBox } = this.table;
    const { cellsPerUnit } = this.store.arena;
    const { spotsZ } = this.arrivals;
    const count = unsorted.length / Arrival.words;
    const [lowX, lowY, lowZ] = numbers;
    const [highX, highY, highZ] = isBox ? numbers.slice(axes) : numbers;
    const radii = isBox ? NO_RADIUS : numbers[axes];
    for (let row = 0; row < count; row++) {
      const radius = valueIn(radii, row);
      const x = plainCenter(valueIn(lowX, row), valueIn(highX, row), radius, cellsPerUnit);
      const y = plainCenter(valueIn(lowY, row), valueIn(highY, row), radius, cellsPerUnit);
      const z = axes === 3 ? plainCenter(valueIn(lowZ, row), valueIn(highZ, row), radius, cellsPerUnit) : 0;
      if (Number.isNaN(x + y + z)) {
        this.groupWithCare(row);
        continue;
      }
      const to = Math.imul(row, Arrival.words);
      unsorted[to | Arrival.spotXY] = packSpot(spotWithin(x), spotWithin(y));
      unsorted[to | Arrival.row] = groups.add(Math.floor(x) | 0, Math.floor(y) | 0, Math.floor(z) | 0, 0);
      if (axes === 3) spotsZ[row] = spotWithin(z);
    }
  }

  private groupWithCare(row: number): void {
    const { table, numbers, unsorted } = this;
    const { arena, filing } = this.store;
    for (let index = 0; index < table.geometryCount; index++) arena.body[index] = valueIn(numbers[index], row);
    try {
      checkBody(arena, table, arena.body);
    } catch (error) {
      throw naming(`row ${row}`, error);
    }
    filing.place.locateBody(table, arena.body);
    const { key, spot, flags } = filing.place;
    unsorted[row * Arrival.words + Arrival.spotXY] = packSpot(spot[0], spot[1]);
    unsorted[row * Arrival.words + Arrival.row] = this.groups.add(key[0], key[1], key[2], flags);
    if (table.axes === 3) this.arrivals.spotsZ[row] = spot[2];
  }
}

/** A column has a value for each row, or one for all. */
function valueIn(column: Float64Array, row: number): number {
  return column[Math.min(row, column.length - 1)];
}

/** A body's centre along one axis, in cells. NaN if the body may be invalid or oversized. */
function plainCenter(low: number, high: number, radius: number, cellsPerUnit: number): number {
  const cells = middleOf(low, high) * cellsPerUnit;
  const halfExtent = ((high - low) / 2 + radius) * cellsPerUnit;
  const isPlain = halfExtent >= 0 && halfExtent < MAX_HALF_EXTENT_CELLS && Math.abs(cells) < MAX_PLAIN_CELLS;
  return isPlain ? cells : Number.NaN;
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
