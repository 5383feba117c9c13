// The sparse, unbounded grid: a map from each occupied cell to the root of its cluster index.
//
// A cell is a column, so 2D and 3D aims walk the same grid. Above the cells stands a pyramid, in which a node of level
// n has one bit for each of its 4 x 4 children of level n - 1. It lets a search skip empty space.

import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';

/** Cell coordinates are i32, so this level is at most 4 nodes wide. */
export const TOP_LEVEL = 15;
/** Overhang is measured in classes of this fraction of a cell. */
const REACH_CLASS_CELLS = 1 / 64;

export function childBit(x: number, y: number): number {
  return 1 << ((y & 3) * 4 + (x & 3));
}

export class Grid {
  /** Set when there are cold cells, which the bounds must go on holding. */
  keepsBounds = false;
  private readonly arena: Arena;
  private readonly nodes: KeyMap;

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.nodes = new KeyMap(arena, heap, Global.cellMap);
  }

  /** How far any cluster's box reaches out of its cell, in cells. A search widens its range by this. */
  get reachCells(): number {
    return this.arena.i32[Global.reachClass] * REACH_CLASS_CELLS;
  }

  /** At level 0 a cell's root block, above it a node's child bits; 0 where there is nothing. */
  nodeAt(x: number, y: number, level: number): number {
    return this.nodes.get(x, y, level);
  }

  /** Makes room for one more cell. Throws OUT_OF_MEMORY. */
  reserve(): void {
    this.nodes.reserve(TOP_LEVEL + 1);
  }

  shrink(): void {
    this.nodes.shrink();
  }

  add(x: number, y: number, root: number): void {
    const { i32 } = this.arena;
    if (i32[Global.cellCount]++ === 0 && !this.keepsBounds) {
      i32.set([x, y, 0], Global.minCell);
      i32.set([x, y, 0], Global.maxCell);
    }
    this.include(0, x);
    this.include(1, y);
    this.nodes.set(x, y, 0, root);
    for (let level = 1; level <= TOP_LEVEL; level++, x >>= 2, y >>= 2) {
      const children = this.nodes.get(x >> 2, y >> 2, level);
      this.nodes.set(x >> 2, y >> 2, level, children | childBit(x, y));
      if (children !== 0) return;
    }
  }

  /** Widens the world's bounds to a cell coordinate. They shrink only when the grid empties. */
  include(axis: number, cell: number): void {
    const { i32 } = this.arena;
    if (cell < i32[Global.minCell + axis]) i32[Global.minCell + axis] = cell;
    if (cell > i32[Global.maxCell + axis]) i32[Global.maxCell + axis] = cell;
  }

  replaceRoot(x: number, y: number, root: number): void {
    this.nodes.set(x, y, 0, root);
  }

  remove(x: number, y: number): void {
    this.arena.i32[Global.cellCount]--;
    this.nodes.delete(x, y, 0);
    for (let level = 1; level <= TOP_LEVEL; level++, x >>= 2, y >>= 2) {
      const children = this.nodes.get(x >> 2, y >> 2, level) & ~childBit(x, y);
      if (children !== 0) {
        this.nodes.set(x >> 2, y >> 2, level, children);
        return;
      }
      this.nodes.delete(x >> 2, y >> 2, level);
    }
  }

  forEachNode(visit: (x: number, y: number, level: number, value: number) => void): void {
    this.nodes.forEach(visit);
  }

  /** Recounts a cluster under its new overhang, and returns its class. Class 0 needs no count. */
  reclassify(oldClass: number, overhangCells: number): number {
    const newClass = overhangCells > 0 ? Math.ceil(overhangCells / REACH_CLASS_CELLS) : 0;
    if (newClass === oldClass) return oldClass;
    const { i32 } = this.arena;
    if (oldClass > 0) i32[Global.reachCounts + oldClass]--;
    if (newClass > 0) i32[Global.reachCounts + newClass]++;
    let top = Math.max(i32[Global.reachClass], newClass);
    while (top > 0 && i32[Global.reachCounts + top] === 0) top--;
    i32[Global.reachClass] = top;
    return newClass;
  }
}
