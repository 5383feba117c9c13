// The cluster index of each cell, and of the oversized tier: one block of boxes that the kernels scan, which becomes
// a tree of such blocks when the cell is crowded. Every entry's box holds everything below it.
//
// Nothing here can run out of memory, because callers reserve `INSERT_WORDS` first.

import { Cluster, ClusterByte, Flag, Limit, Shape } from '../layout/clusters.js';
import { Block, BlockColumn, EntryGroup } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import type { Grid } from './grid.js';
import { NEW_CELL_WORDS } from './grid.js';
import {
  adopt,
  blockAt,
  blockOf,
  blockWords,
  childAt,
  entryIn,
  entryWord,
  moveEntry,
  removeEntry,
} from './index-block.js';
import type { Spaces } from './spaces.js';

/** The most that one insertion allocates: a split on each level of the tallest tree that fits in the arena. */
export const INSERT_WORDS = 8 * (blockWords(Limit.indexFanOut) + 16) + NEW_CELL_WORDS;

export class ClusterIndex {
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly spaces: Spaces;

  constructor(arena: Arena, heap: Heap, spaces: Spaces) {
    this.arena = arena;
    this.heap = heap;
    this.spaces = spaces;
  }

  /** Files a new cluster whose box starts as a point, which is given in cells and lies in the cell with that corner and level. */
  insert(cluster: number, cell: Int32Array, level: number, point: Float64Array): void {
    const flags = this.arena.i32[cluster + Cluster.flags];
    const oversized = (flags & Flag.oversized) !== 0;
    const { grid } = this.spaces.of(cluster);
    let block = this.leafBlockFor(grid, oversized, cell, level, point);
    while (this.arena.i32[block + Block.count] === Limit.indexFanOut) {
      this.split(grid, block);
      block = this.leafBlockFor(grid, oversized, cell, level, point);
    }
    if (this.arena.i32[block + Block.count] === this.arena.i32[block + Block.capacity])
      block = this.growRoot(grid, block);

    const entry = this.addEntry(block);
    const { i32, f32 } = this.arena;
    for (let axis = 0; axis < 3; axis++) {
      const spansAll = axis === 2 && !(flags & Shape.is3D);
      const coordinate = point[axis] - i32[blockAt(entry) + Block.cell + axis];
      f32[entryWord(entry, BlockColumn.min + axis)] = spansAll ? -Infinity : coordinate;
      f32[entryWord(entry, BlockColumn.max + axis)] = spansAll ? Infinity : coordinate;
    }
    i32[entryWord(entry, BlockColumn.categories)] = 0;
    i32[entryWord(entry, BlockColumn.tables)] = 1 << i32[cluster + Cluster.table];
    adopt(i32, entry, cluster);
    this.arena.kernels.widenAncestors(entry);
    this.summarize(grid, blockAt(entry));
  }

  remove(cluster: number): void {
    const { i32 } = this.arena;
    const { grid } = this.spaces.of(cluster);
    this.arena.kernels.reclassifyReach(this.arena.u8[cluster * 4 + ClusterByte.reachClass], 0);
    for (let entry = i32[cluster + Cluster.indexEntry]; ; ) {
      const block = blockAt(entry);
      removeEntry(i32, entry);
      if (i32[block + Block.count] > 0) {
        this.tightenFrom(block);
        this.summarize(grid, block);
        return;
      }
      entry = i32[block + Block.parentEntry];
      if (entry === 0) this.replaceRoot(grid, block, 0);
      this.freeBlock(block);
      if (entry === 0) return;
    }
  }

  /** Records a cluster's categories in its entry and in all that is above it. */
  setCategories(cluster: number, union: number): void {
    const { i32 } = this.arena;
    const entry = i32[cluster + Cluster.indexEntry];
    const word = entryWord(entry, BlockColumn.categories);
    const hasLost = (i32[word] & ~union) !== 0;
    i32[word] = union;
    this.arena.kernels.widenAncestors(entry);
    if (hasLost) this.tighten(cluster);
    this.summarize(this.spaces.of(cluster).grid, blockAt(entry));
  }

  /** Tells the grid which tables and categories the cell of a block now has. */
  private summarize(grid: Grid, block: number): void {
    const { i32 } = this.arena;
    let root = block;
    while (i32[root + Block.parentEntry] !== 0) root = blockAt(i32[root + Block.parentEntry]);
    if (root !== grid.oversizedRoot) grid.summarize(root);
  }

  /** Shrinks the boxes above a cluster. */
  tighten(cluster: number): void {
    this.tightenFrom(blockOf(this.arena.i32, cluster));
  }

  private tightenFrom(start: number): void {
    const { i32 } = this.arena;
    for (let block = start; i32[block + Block.parentEntry] !== 0; block = blockAt(i32[block + Block.parentEntry])) {
      this.arena.kernels.enclose(block);
    }
  }

  private leafBlockFor(grid: Grid, oversized: boolean, cell: Int32Array, level: number, point: Float64Array): number {
    const x = cell[0] >> (level * 2);
    const y = cell[1] >> (level * 2);
    let block = oversized ? grid.oversizedRoot : grid.rootAt(x, y, level);
    if (block === 0) {
      block = this.createBlock(EntryGroup.entries, 0, 0);
      this.arena.i32.set(cell, block + Block.cell);
      this.arena.i32[block + Block.level] = level;
      if (oversized) grid.oversizedRoot = block;
      else grid.addCell(x, y, level, block);
    }
    while (this.arena.i32[block + Block.height] > 0) block = this.nearestChild(block, point);
    return block;
  }

  /** The child whose box is nearest the point; among those that hold it, the one whose middle is. */
  private nearestChild(block: number, point: Float64Array): number {
    const { i32, f32 } = this.arena;
    let best = entryIn(block, 0);
    let bestCost = Infinity;
    for (let entry = best; entry < entryIn(block, 0) + i32[block + Block.count]; entry++) {
      let cost = 0;
      for (let axis = 0; axis < 3; axis++) {
        const coordinate = point[axis] - i32[block + Block.cell + axis];
        const before = f32[entryWord(entry, BlockColumn.min + axis)] - coordinate;
        const beyond = coordinate - f32[entryWord(entry, BlockColumn.max + axis)];
        if (before > -Infinity) cost += Math.max(before, beyond, 0) + Math.abs(before - beyond) / 64;
      }
      if (cost < bestCost) {
        best = entry;
        bestCost = cost;
      }
    }
    return childAt(i32, best);
  }

  private addEntry(block: number): number {
    return entryIn(block, this.arena.i32[block + Block.count]++);
  }

  private growRoot(grid: Grid, root: number): number {
    const count = this.arena.i32[root + Block.count];
    const larger = this.createBlock(count * 2, 0, root);
    const { i32 } = this.arena;
    for (let position = 0; position < count; position++)
      moveEntry(i32, entryIn(root, position), entryIn(larger, position));
    i32[larger + Block.count] = count;
    this.replaceRoot(grid, root, larger);
    this.freeBlock(root);
    return larger;
  }

  /** Moves half of a full block to a new one beside it. */
  private split(grid: Grid, block: number): void {
    const height = this.arena.i32[block + Block.height];
    const sibling = this.createBlock(Limit.indexFanOut, height, block);
    if (this.arena.i32[block + Block.parentEntry] === 0) {
      const root = this.createBlock(Limit.indexFanOut, height + 1, block);
      this.replaceRoot(grid, block, root);
      adopt(this.arena.i32, this.addEntry(root), block);
      this.arena.kernels.enclose(block);
    }
    const parent = blockAt(this.arena.i32[block + Block.parentEntry]);
    if (this.arena.i32[parent + Block.count] === Limit.indexFanOut) this.split(grid, parent);
    const { i32 } = this.arena;
    adopt(i32, this.addEntry(blockAt(i32[block + Block.parentEntry])), sibling);

    const leaving = this.positionsAlongWidestAxis(block).slice(Limit.indexFanOut / 2);
    for (const position of leaving.sort((a, b) => b - a)) {
      moveEntry(i32, entryIn(block, position), this.addEntry(sibling));
      removeEntry(i32, entryIn(block, position));
    }
    this.tightenFrom(sibling);
    this.tightenFrom(block);
  }

  private positionsAlongWidestAxis(block: number): number[] {
    const { i32, f32 } = this.arena;
    const positions = Array.from({ length: i32[block + Block.count] }, (_, position) => position);
    const middleOf = (position: number, axis: number): number => {
      const entry = entryIn(block, position);
      const sum = f32[entryWord(entry, BlockColumn.min + axis)] + f32[entryWord(entry, BlockColumn.max + axis)];
      // An infinite box says nothing of where its entry is.
      return Number.isFinite(sum) ? sum : 0;
    };
    const middles = [0, 1, 2].map((axis) => positions.map((position) => middleOf(position, axis)));
    const spread = (values: number[]): number => Math.max(...values) - Math.min(...values);
    const widest = middles.reduce((best, values) => (spread(values) > spread(best) ? values : best));
    return positions.sort((a, b) => widest[a] - widest[b]);
  }

  /** 0 removes the root. */
  private replaceRoot(grid: Grid, root: number, replacement: number): void {
    if (grid.oversizedRoot === root) grid.oversizedRoot = replacement;
    else grid.replaceRoot(root, replacement);
  }

  /** It belongs to the same cell as the block `like`. */
  private createBlock(capacity: number, height: number, like: number): number {
    const block = this.heap.allocateZeroed(blockWords(capacity));
    const { i32 } = this.arena;
    i32[block + Block.capacity] = capacity;
    i32[block + Block.height] = height;
    for (let word = Block.cell; word <= Block.level; word++) i32[block + word] = i32[like + word];
    return block;
  }

  private freeBlock(block: number): void {
    this.heap.freePacked(block, blockWords(this.arena.i32[block + Block.capacity]));
  }
}
