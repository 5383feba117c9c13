// Counts occupied squares of level 0. Statistics report these as cells, however the grid has merged them.

import { isUnloaded, readBody } from '../entities/page.js';
import { Cluster, Limit } from '../layout/clusters.js';
import { Block, GridNode, Level } from '../layout/grid.js';
import { countBits, listLanes, lowestBit } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from '../schema/archetype.js';
import { centerOf } from '../schema/geometry.js';
import type { Grid } from './grid.js';
import { blockOf } from './index-block.js';

const body = new Float64Array(Limit.geometryColumns);
const lanes = new Int32Array(Limit.lanes);

/** Visits the square of each entity of a loaded cluster in the grid. One that has strayed counts as in its cell. */
export function forEachOccupiedSquare(
  arena: Arena,
  table: Archetype,
  cluster: number,
  visit: (x: number, y: number) => void,
): void {
  const { i32, cellsPerUnit } = arena;
  const block = blockOf(i32, cluster);
  const last = (1 << (i32[block + Block.level] * 2)) - 1;
  const firstX = i32[block + Block.cell];
  const firstY = i32[block + Block.cell + 1];
  const count = listLanes(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], lanes);
  for (let index = 0; index < count; index++) {
    readBody(arena, table, cluster, lanes[index], body);
    const x = Math.min(Math.max(Math.floor(centerOf(table, body, 0) * cellsPerUnit), firstX), firstX + last);
    const y = Math.min(Math.max(Math.floor(centerOf(table, body, 1) * cellsPerUnit), firstY), firstY + last);
    visit(x | 0, y | 0);
  }
}

/** A set of the squares within one cell, with a bit for each. */
class SquareSet {
  private bits = new Int32Array(0);
  private shift = 0;
  /** Where each square's bit is, so that emptying the set costs only what it holds. */
  private readonly words: number[] = [];

  get size(): number {
    return this.words.length;
  }

  /** Empties it, for a cell of that level. */
  reset(level: number): void {
    while (this.words.length > 0) this.bits[this.words.pop() as number] = 0;
    this.shift = level * 2;
    if (this.bits.length * 32 < 16 ** level) this.bits = new Int32Array(Math.ceil(16 ** level / 32));
  }

  readonly add = (x: number, y: number): void => {
    const { bits, shift } = this;
    const last = (1 << shift) - 1;
    const square = ((y & last) << shift) | (x & last);
    if (bits[square >> 5] & (1 << square)) return;
    bits[square >> 5] |= 1 << square;
    this.words.push(square >> 5);
  };
}

/** It reads every entity of a merged cell. A cell whose pages are on disk counts once. */
export function countOccupiedSquares(arena: Arena, grid: Grid, tables: readonly Archetype[]): number {
  const { i32 } = arena;
  const squares = new SquareSet();

  // While a cell is being merged or divided, the cells below it may have entities in the same squares.
  const countInCell = (x: number, y: number, level: number): number => {
    squares.reset(level);
    for (const cluster of grid.listClusters(x, y, level)) {
      const corner = blockOf(i32, cluster) + Block.cell;
      if (isUnloaded(i32, cluster)) squares.add(i32[corner], i32[corner + 1]);
      else forEachOccupiedSquare(arena, tables[i32[cluster + Cluster.table]], cluster, squares.add);
    }
    return squares.size;
  };

  const countBelow = (node: number): number => {
    const level = i32[node + GridNode.level] - 1;
    const cells = i32[node + GridNode.cellBits];
    if (level === 0) return countBits(cells);
    let count = 0;
    for (let rest = cells | i32[node + GridNode.nodeBits]; rest !== 0; rest &= rest - 1) {
      const child = lowestBit(rest);
      const [x, y] = [i32[node + GridNode.x] * 4 + (child & 3), i32[node + GridNode.y] * 4 + (child >> 2)];
      count += cells & (1 << child) ? countInCell(x, y, level) : countBelow(i32[node + GridNode.nodes + child]);
    }
    return count;
  };

  let count = 0;
  grid.forEachNode((_x, _y, level, node) => {
    if (level === Level.top) count += countBelow(node);
  });
  return count;
}
