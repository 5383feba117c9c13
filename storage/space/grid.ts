// A space's sparse, unbounded grid: a pyramid of nodes, whose children are cells or further nodes. layout/grid.ts has the
// records. A cell is a column through all z, so 2D and 3D aims walk the same grid.
//
// Every node is in a hash map, so a query starts from the lowest nodes that cover it and not from the top.

import { Global, SpaceRecord } from '../layout/globals.js';
import { Block, BlockColumn, GridNode, Level } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';
import type { SummaryFilter } from './cold-land.js';
import { entryIn, entryWord, listClusters } from './index-block.js';

/** The most that the nodes above one new cell take. */
export const NEW_CELL_WORDS = Level.top * GridNode.words;

export function childIndex(x: number, y: number): number {
  return (y & 3) * 4 + (x & 3);
}

export function childBit(x: number, y: number): number {
  return 1 << childIndex(x, y);
}

export class Grid {
  /** The address of its `SpaceRecord`. */
  readonly record: number;
  /** The widest that cells may be merged to. */
  maxCellLevel: number = Level.maxCell;
  /** In a persistent world the bounds never shrink, since they must also cover the cells on disk. */
  private keepsBounds = false;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly nodes: KeyMap;

  constructor(arena: Arena, heap: Heap, record: number) {
    this.record = record;
    this.arena = arena;
    this.heap = heap;
    this.nodes = new KeyMap(arena, heap, record + SpaceRecord.nodeMap);
  }

  makePersistent(): void {
    this.keepsBounds = true;
    this.maxCellLevel = Level.region;
  }

  /** The root block of the oversized tier, or 0. */
  get oversizedRoot(): number {
    return this.arena.i32[this.record + SpaceRecord.oversizedRoot];
  }

  set oversizedRoot(root: number) {
    this.arena.i32[this.record + SpaceRecord.oversizedRoot] = root;
  }

  /** Whether any cell is a node too. */
  get hasOverlaps(): boolean {
    return this.arena.i32[this.record + SpaceRecord.hasOverlaps] !== 0;
  }

  /** Cells that have held an entity lie between these two. */
  minCell(axis: number): number {
    return this.arena.i32[this.record + SpaceRecord.minCell + axis];
  }

  maxCell(axis: number): number {
    return this.arena.i32[this.record + SpaceRecord.maxCell + axis];
  }

  /** The node of a square, or 0. */
  nodeAt(x: number, y: number, level: number): number {
    return this.nodes.get(x, y, level);
  }

  /** The root block of a square, or 0 if it is not a cell. */
  rootAt(x: number, y: number, level: number): number {
    const parent = this.nodeAt(x >> 2, y >> 2, level + 1);
    return parent === 0 ? 0 : this.arena.i32[parent + GridNode.roots + childIndex(x, y)];
  }

  /** Whether a square may have an entity in memory that passes a filter. */
  mayHold(x: number, y: number, level: number, filter: SummaryFilter): boolean {
    const { i32 } = this.arena;
    const parent = this.nodeAt(x >> 2, y >> 2, level + 1);
    const child = parent + childIndex(x, y);
    const tables = parent === 0 ? 0 : i32[child + GridNode.tables];
    const hasTable = filter.tables?.some((ordinal) => (tables & (1 << ordinal)) !== 0) ?? tables !== 0;
    return hasTable && filter.mayPass(i32[child + GridNode.categories]);
  }

  /** The lowest node above a square of level 0, among those that may have cells for children; or 0. */
  lowestNodeAbove(x: number, y: number): number {
    const { i32 } = this.arena;
    const first = this.hasOverlaps ? 1 : Math.max(i32[this.record + SpaceRecord.lowestStartLevel], 1);
    for (let level = first; level <= this.maxCellLevel + 1; level++) {
      const node = this.nodeAt(x >> (level * 2), y >> (level * 2), level);
      if (node !== 0) return node;
    }
    return 0;
  }

  /** The level of the cell in which an entity is filed, given its square of level 0. */
  filingLevelAt(x: number, y: number): number {
    const { i32 } = this.arena;
    const lowest = this.lowestNodeAbove(x, y);
    if (lowest === 0) return 0;
    const lowestLevel = i32[lowest + GridNode.level] - 1;
    for (let node = lowest, level = lowestLevel; level <= this.maxCellLevel; level++) {
      if (i32[node + GridNode.openBits] & childBit(x >> (level * 2), y >> (level * 2))) return level;
      node = i32[node + GridNode.parent];
    }
    // No square above is open. If this one is a cell, it is being divided, so the entity goes one level down. Empty
    // land gets a cell as wide as its neighbours.
    const cells = i32[lowest + GridNode.cellBits];
    if (cells & childBit(x >> (lowestLevel * 2), y >> (lowestLevel * 2))) return Math.max(lowestLevel - 1, 0);
    return cells === 0 ? 0 : lowestLevel;
  }

  isOpen(x: number, y: number, level: number): boolean {
    const parent = this.nodeAt(x >> 2, y >> 2, level + 1);
    return parent !== 0 && (this.arena.i32[parent + GridNode.openBits] & childBit(x, y)) !== 0;
  }

  /** Says whether arriving entities are filed in a square, which must be a cell or a node. */
  setOpen(x: number, y: number, level: number, isOpen: boolean): void {
    const { i32 } = this.arena;
    const bits = this.nodeAt(x >> 2, y >> 2, level + 1) + GridNode.openBits;
    i32[bits] = isOpen ? i32[bits] | childBit(x, y) : i32[bits] & ~childBit(x, y);
  }

  /** Makes room in the map for the nodes above one more cell. Throws OUT_OF_MEMORY. */
  reserve(): void {
    this.nodes.reserve(Level.top);
  }

  /** Gives back the memory of a grid that has no cell. */
  release(): void {
    this.nodes.release();
  }

  shrink(): void {
    this.nodes.shrink();
  }

  /** Makes a square a cell that accepts entities. The caller has called `reserve`, and reserved `NEW_CELL_WORDS`. */
  addCell(x: number, y: number, level: number, root: number): void {
    const shift = level * 2;
    if (this.nodes.size === 0 && !this.keepsBounds) {
      this.arena.i32.set([x << shift, y << shift, 0], this.record + SpaceRecord.minCell);
      this.arena.i32.set([x << shift, y << shift, 0], this.record + SpaceRecord.maxCell);
    }
    this.include(0, x, level);
    this.include(1, y, level);
    const parent = this.requireNode(x >> 2, y >> 2, level + 1);
    this.arena.i32[parent + GridNode.openBits] |= childBit(x, y);
    this.setChild(parent, childIndex(x, y), GridNode.roots, root);
  }

  /** Gives the cell of the block `root` another root. 0 removes the cell. */
  replaceRoot(root: number, replacement: number): void {
    const { i32 } = this.arena;
    let node = this.parentOf(root);
    let index = this.indexOf(root);
    this.setChild(node, index, GridNode.roots, replacement);
    while (node !== 0 && (i32[node + GridNode.cellBits] | i32[node + GridNode.nodeBits]) === 0) {
      const parent = i32[node + GridNode.parent];
      index = childIndex(i32[node + GridNode.x], i32[node + GridNode.y]);
      this.nodes.delete(i32[node + GridNode.x], i32[node + GridNode.y], i32[node + GridNode.level]);
      this.heap.freePacked(node, GridNode.words);
      i32[Global.nodeCount]--;
      if (parent !== 0) this.setChild(parent, index, GridNode.nodes, 0);
      node = parent;
    }
    if (replacement === 0) this.summarizeFrom(node, index);
  }

  /** Brings the tables and categories that are recorded above a cell up to date with its root block. */
  summarize(root: number): void {
    this.summarizeFrom(this.parentOf(root), this.indexOf(root));
  }

  /** Widens the space's bounds to hold a square along one axis. They shrink only when the grid empties. */
  include(axis: number, coordinate: number, level: number): void {
    const { i32 } = this.arena;
    i32[this.record + SpaceRecord.minCell + axis] = Math.min(
      i32[this.record + SpaceRecord.minCell + axis],
      coordinate << (level * 2),
    );
    i32[this.record + SpaceRecord.maxCell + axis] = Math.max(
      i32[this.record + SpaceRecord.maxCell + axis],
      ~(~coordinate << (level * 2)),
    );
  }

  /** The clusters of a square's own cell, and of all the cells below it. */
  listClusters(x: number, y: number, level: number): number[] {
    const clusters: number[] = [];
    const add = (root: number): boolean => listClusters(this.arena.i32, root, clusters).length > 0;
    const root = this.rootAt(x, y, level);
    if (root !== 0) add(root);
    this.everyCell(this.nodeAt(x, y, level), add);
    return clusters;
  }

  /** Every cluster of the space, the oversized ones too. */
  listAllClusters(): number[] {
    const { i32 } = this.arena;
    const clusters = this.oversizedRoot === 0 ? [] : listClusters(i32, this.oversizedRoot);
    this.forEachNode((_x, _y, level, node) => {
      if (level === Level.top) this.everyCell(node, (root) => listClusters(i32, root, clusters).length > 0);
    });
    return clusters;
  }

  /** Visits the root block of each cell below a node, or below no node if that is 0, until `visit` returns false. */
  everyCell(node: number, visit: (root: number) => boolean): boolean {
    const { i32 } = this.arena;
    for (let index = 0; index < 16 && node !== 0; index++) {
      const root = i32[node + GridNode.roots + index];
      if ((root !== 0 && !visit(root)) || !this.everyCell(i32[node + GridNode.nodes + index], visit)) return false;
    }
    return true;
  }

  forEachNode(visit: (x: number, y: number, level: number, node: number) => void): void {
    this.nodes.forEach(visit);
  }

  /** The node that has the cell of an index block for a child. */
  parentOf(block: number): number {
    const { i32 } = this.arena;
    const level = i32[block + Block.level] + 1;
    return this.nodeAt(i32[block + Block.cell] >> (level * 2), i32[block + Block.cell + 1] >> (level * 2), level);
  }

  private indexOf(block: number): number {
    const { i32 } = this.arena;
    const shift = i32[block + Block.level] * 2;
    return childIndex(i32[block + Block.cell] >> shift, i32[block + Block.cell + 1] >> shift);
  }

  private requireNode(x: number, y: number, level: number): number {
    const existing = this.nodeAt(x, y, level);
    if (existing !== 0) return existing;
    const parent = level === Level.top ? 0 : this.requireNode(x >> 2, y >> 2, level + 1);
    const node = this.heap.allocateZeroed(GridNode.words);
    this.arena.i32.set([x, y, level, parent], node + GridNode.x);
    this.nodes.set(x, y, level, node);
    this.arena.i32[Global.nodeCount]++;
    if (parent !== 0) this.setChild(parent, childIndex(x, y), GridNode.nodes, node);
    return node;
  }

  private setChild(node: number, index: number, list: GridNode.roots | GridNode.nodes, child: number): void {
    const { i32 } = this.arena;
    const bits = node + (list === GridNode.roots ? GridNode.cellBits : GridNode.nodeBits);
    this.countChild(node, index, -1);
    i32[node + list + index] = child;
    i32[bits] = child === 0 ? i32[bits] & ~(1 << index) : i32[bits] | (1 << index);
    i32[node + GridNode.openBits] &= i32[node + GridNode.cellBits] | i32[node + GridNode.nodeBits];
    this.countChild(node, index, 1);
    this.findLevels();
  }

  private countChild(node: number, index: number, sign: number): void {
    const { i32 } = this.arena;
    if (i32[node + GridNode.roots + index] === 0) return;
    const level = i32[node + GridNode.level] - 1;
    i32[this.record + SpaceRecord.cellCounts + level] += sign;
    if (i32[node + GridNode.nodes + index] !== 0) i32[this.record + SpaceRecord.overlapCounts + level] += sign;
  }

  private findLevels(): void {
    const { i32 } = this.arena;
    let lowestCell = -1;
    let highestOverlap = -1;
    i32[this.record + SpaceRecord.highestCellLevel] = 0;
    for (let level = 0; level <= Level.maxCell; level++) {
      if (i32[this.record + SpaceRecord.cellCounts + level] === 0) continue;
      if (lowestCell < 0) lowestCell = level;
      if (i32[this.record + SpaceRecord.overlapCounts + level] > 0) highestOverlap = level;
      i32[this.record + SpaceRecord.highestCellLevel] = level;
    }
    i32[this.record + SpaceRecord.lowestStartLevel] = Math.max(lowestCell, highestOverlap) + 1;
    i32[this.record + SpaceRecord.hasOverlaps] = +(highestOverlap >= 0);
  }

  private summarizeFrom(start: number, startIndex: number): void {
    const { i32 } = this.arena;
    for (let node = start, index = startIndex; node !== 0; node = i32[node + GridNode.parent]) {
      const tables = this.unionOf(node, index, BlockColumn.tables, GridNode.tables);
      const categories = this.unionOf(node, index, BlockColumn.categories, GridNode.categories);
      if (tables === i32[node + GridNode.tables + index] && categories === i32[node + GridNode.categories + index])
        return;
      i32[node + GridNode.tables + index] = tables;
      i32[node + GridNode.categories + index] = categories;
      index = childIndex(i32[node + GridNode.x], i32[node + GridNode.y]);
    }
  }

  /** The union of one kind of bits over a child's root block and over its node. */
  private unionOf(node: number, index: number, column: BlockColumn, list: GridNode): number {
    const { i32 } = this.arena;
    const root = i32[node + GridNode.roots + index];
    const child = i32[node + GridNode.nodes + index];
    let bits = 0;
    for (let position = 0; root !== 0 && position < i32[root + Block.count]; position++) {
      bits |= i32[entryWord(entryIn(root, position), column)];
    }
    for (let below = 0; child !== 0 && below < 16; below++) bits |= i32[child + list + below];
    return bits;
  }
}
