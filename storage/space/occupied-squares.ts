// Counts occupied squares of level 0. Statistics report these as cells, however the grid has merged them.

import { forEachLane, isUnloaded, readBody } from '../entities/page.js';
import { Cluster, Limit } from '../layout/clusters.js';
import { SpaceRecord } from '../layout/globals.js';
import { Block, GridNode } from '../layout/grid.js';
import { lowestBit } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from '../schema/archetype.js';
import { centerOf } from '../schema/geometry.js';
import type { Grid } from './grid.js';
import { blockOf, listClusters } from './index-block.js';

const body = new Float64Array(Limit.geometryColumns);

/** Visits the square of each entity of a loaded cluster in the grid. One that has strayed counts as in its cell. */
export function forEachOccupiedSquare(
  arena: Arena,
  table: Archetype,
  cluster: number,
  visit: (x: number, y: number) => void,
): void {
  const { i32 } = arena;
  const block = blockOf(i32, cluster);
  const last = 4 ** i32[block + Block.level] - 1;
  const squareAlong = (axis: number): number => {
    const first = i32[block + Block.cell + axis];
    return Math.min(Math.max(Math.floor(centerOf(table, body, axis) * arena.cellsPerUnit), first), first + last);
  };
  forEachLane(i32, cluster, (lane) => {
    readBody(arena, table, cluster, lane, body);
    visit(squareAlong(0), squareAlong(1));
  });
}

/** It reads every entity of a merged cell. A cell whose pages are on disk counts once. */
export function countOccupiedSquares(arena: Arena, grid: Grid, tables: readonly Archetype[]): number {
  const { i32 } = arena;
  const { hasOverlaps } = grid;
  const squares = new Set<number | string>();
  const add = (x: number, y: number): void => {
    if (!hasOverlaps) squares.add(((x & 0x7fff) << 15) | (y & 0x7fff));
    else if (grid.rootAt(x, y, 0) === 0) squares.add(`${x},${y}`);
  };
  let count = i32[grid.record + SpaceRecord.cellCounts];
  grid.forEachNode((_x, _y, level, node) => {
    for (let rest = level > 1 ? i32[node + GridNode.cellBits] : 0; rest !== 0; rest &= rest - 1) {
      const root = i32[node + GridNode.roots + lowestBit(rest)];
      for (const cluster of listClusters(i32, root)) {
        if (isUnloaded(i32, cluster)) squares.add(-root);
        else forEachOccupiedSquare(arena, tables[i32[cluster + Cluster.table]], cluster, add);
      }
      // Where cells overlap, two of them may have entities in one square.
      if (hasOverlaps) continue;
      count += squares.size;
      squares.clear();
    }
  });
  return count + squares.size;
}
