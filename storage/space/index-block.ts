// Reading and writing one block of a cluster index. A slot names one entry of one block.

import { Cluster } from '../layout/clusters.js';
import { Block, BlockColumn, EntryGroup, IndexSlot } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';

export function slotOf(block: number, entry: number): number {
  return (block << IndexSlot.blockShift) | entry;
}

export function blockAt(slot: number): number {
  return (slot & ~IndexSlot.entryMask) >> IndexSlot.blockShift;
}

export function entryAt(slot: number): number {
  return slot & IndexSlot.entryMask;
}

export function blockWords(capacity: number): number {
  return Block.groups + BlockColumn.count * capacity;
}

/** The address of one value of an entry. */
export function slotWord(slot: number, column: number): number {
  const entry = entryAt(slot);
  return (
    (blockAt(slot) + Block.groups + (entry >> 2) * EntryGroup.words + column * EntryGroup.entries + (entry & 3)) | 0
  );
}

export function childAt(i32: Int32Array, slot: number): number {
  return i32[slotWord(slot, BlockColumn.child)];
}

/** One side of an entry's box, in world units. */
export function worldSide(arena: Arena, slot: number, side: BlockColumn.min | BlockColumn.max, axis: number): number {
  const { i32, cellSize } = arena;
  return i32[blockAt(slot) + Block.cell + axis] * cellSize + arena.f32[slotWord(slot, side + axis)] * cellSize;
}

/** Stores a child in an entry, and the entry's slot in the child. */
export function adopt(i32: Int32Array, slot: number, child: number): void {
  i32[slotWord(slot, BlockColumn.child)] = child;
  i32[child + (i32[blockAt(slot) + Block.height] === 0 ? Cluster.indexSlot : Block.parentSlot)] = slot;
}

export function moveEntry(i32: Int32Array, from: number, to: number): void {
  for (let column = BlockColumn.min; column < BlockColumn.count; column++)
    i32[slotWord(to, column)] = i32[slotWord(from, column)];
  adopt(i32, to, childAt(i32, from));
}

/** Takes an entry out of its block. The last entry takes its place. */
export function removeEntry(i32: Int32Array, slot: number): void {
  const last = slotOf(blockAt(slot), --i32[blockAt(slot) + Block.count]);
  if (slot !== last) moveEntry(i32, last, slot);
  i32[slotWord(last, BlockColumn.child)] = 0;
}

/** Widens the entry `outer` to hold the entry `inner`. True if it grew. */
export function absorb(arena: Arena, outer: number, inner: number): boolean {
  const { i32, f32 } = arena;
  let to = slotWord(outer, BlockColumn.min);
  let from = slotWord(inner, BlockColumn.min);
  let grew = false;
  for (
    let column = BlockColumn.min;
    column < BlockColumn.count;
    column++, to += EntryGroup.entries, from += EntryGroup.entries
  ) {
    if (column >= BlockColumn.categories) {
      grew ||= (i32[from] & ~i32[to]) !== 0;
      i32[to] |= i32[from];
    } else if (column < BlockColumn.max ? f32[from] < f32[to] : f32[from] > f32[to]) {
      f32[to] = f32[from];
      grew = true;
    }
  }
  return grew;
}

/** Makes the entry above a block exactly the union of the block's entries. */
export function enclose(arena: Arena, block: number): void {
  const { i32 } = arena;
  const parent = i32[block + Block.parentSlot];
  for (let column = BlockColumn.min; column < BlockColumn.count; column++) {
    i32[slotWord(parent, column)] = i32[slotWord(slotOf(block, 0), column)];
  }
  for (let entry = 1; entry < i32[block + Block.count]; entry++) absorb(arena, parent, slotOf(block, entry));
}

/** Adds the clusters under a block to a list, and returns the list. */
export function listClusters(i32: Int32Array, block: number, clusters: number[] = []): number[] {
  for (let entry = 0; entry < i32[block + Block.count]; entry++) {
    const child = childAt(i32, slotOf(block, entry));
    if (i32[block + Block.height] > 0) listClusters(i32, child, clusters);
    else clusters.push(child);
  }
  return clusters;
}

/** The index block that holds a cluster's entry. */
export function blockOf(i32: Int32Array, cluster: number): number {
  return blockAt(i32[cluster + Cluster.indexSlot]);
}
