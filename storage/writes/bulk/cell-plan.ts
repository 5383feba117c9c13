// Chooses the level of the cell that each group of a bulk load is filed in, so that sparse land is merged from the start.

import { Limit } from '../../layout/clusters.js';
import { Level } from '../../layout/grid.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Space } from '../../space/space.js';
import type { Store } from '../../store.js';
import { Group } from './partition-groups.js';

/** A square becomes one cell if its occupied children would hold fewer entities than this on average. */
const THIN_CHILD = 48;
const MIN_CHILDREN = 3;
/** Above this level, spots are too coarse for a square of level 0 that holds more than a page. */
const MAX_CROWD_LEVEL = 3;

export class CellPlan {
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly space: Space;
  /** `Group` records, which still hold counts. */
  private readonly groups: Int32Array;
  /** Their offsets, in Z order. */
  private readonly order: number[];

  constructor(store: Store, table: Archetype, space: Space, groups: Int32Array, order: number[]) {
    this.store = store;
    this.table = table;
    this.space = space;
    this.groups = groups;
    this.order = order;
  }

  /** Sets `Group.level`, and sorts each merged cell's groups by z. Merged cells that would overflow are divided. */
  make(): void {
    const inGrid = this.order.findLastIndex((group) => this.groups[group + Group.flags] === 0) + 1;
    this.planSquares(0, inGrid, this.store.cellSizing.maxLevelOf(this.table));
  }

  private planSquares(start: number, end: number, level: number): void {
    for (let first = start, next = start; first < end && level > 0; first = next) {
      next = this.endOfSquare(first, end, level);
      if (this.becomesOneCell(first, next, level)) this.assign(first, next, level);
      else this.planSquares(first, next, level - 1);
    }
  }

  private becomesOneCell(start: number, end: number, level: number): boolean {
    const { groups, order } = this;
    const { cellSizing, coldLand } = this.store;
    const { grid } = this.space;
    const [x, y] = [this.squareOf(start, 0, level), this.squareOf(start, 1, level)];
    if (level === Level.region) coldLand?.beforeFiling(this.table, this.space, x, y);
    let count = 0;
    let largest = 0;
    for (let position = start; position < end; position++) {
      count += groups[order[position] + Group.end];
      largest = Math.max(largest, groups[order[position] + Group.end]);
    }
    const fits = (level <= MAX_CROWD_LEVEL || largest <= Limit.lanes) && cellSizing.hasRoom(grid, x, y, level, count);
    if (grid.isOpen(x, y, level)) {
      if (!fits) cellSizing.divide(grid, x, y, level);
      return fits;
    }
    if (!fits || grid.nodeAt(x, y, level) !== 0 || grid.rootAt(x, y, level) !== 0) return false;
    let children = 0;
    for (let first = start; first < end; first = this.endOfSquare(first, end, level - 1)) children++;
    return children >= MIN_CHILDREN && count < children * THIN_CHILD;
  }

  private assign(start: number, end: number, level: number): void {
    const { groups, order } = this;
    const byHeight = order.slice(start, end).sort((a, b) => groups[a + Group.key + 2] - groups[b + Group.key + 2]);
    byHeight.forEach((group, index) => {
      groups[group + Group.level] = level;
      order[start + index] = group;
    });
  }

  private endOfSquare(first: number, end: number, level: number): number {
    const [x, y] = [this.squareOf(first, 0, level), this.squareOf(first, 1, level)];
    let next = first + 1;
    while (next < end && this.squareOf(next, 0, level) === x && this.squareOf(next, 1, level) === y) next++;
    return next;
  }

  private squareOf(position: number, axis: number, level: number): number {
    return this.groups[this.order[position] + Group.key + axis] >> (level * 2);
  }
}
