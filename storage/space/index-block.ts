// Reading and writing one block of a cluster index.

import { Cluster } from '../layout/clusters.js';
import { Block, BlockColumn, EntryGroup, IndexEntry } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';

export function entryIn(block: number, position: number): number {
  return (block << IndexEntry.blockShift) | position;
}

export function blockAt(entry: number): number {
  return (entry & ~IndexEntry.positionMask) >> IndexEntry.blockShift;
}

function positionOf(entry: number): number {
  return entry & IndexEntry.positionMask;
}

export function blockWords(capacity: number): number {
  return Block.groups + BlockColumn.count * capacity;
}

/** The address of one value of an entry. */
export function entryWord(entry: number, column: number): number {
  const position = positionOf(entry);
  const group = blockAt(entry) + Block.groups + (position >> 2) * EntryGroup.words;
  return (group + column * EntryGroup.entries + (position & 3)) | 0;
}

export function childAt(i32: Int32Array, entry: number): number {
  return i32[entryWord(entry, BlockColumn.child)];
}

/** One side of an entry's box, in world units. */
export function worldSide(arena: Arena, entry: number, side: BlockColumn.min | BlockColumn.max, axis: number): number {
  const { i32, cellSize } = arena;
  return i32[blockAt(entry) + Block.cell + axis] * cellSize + arena.f32[entryWord(entry, side + axis)] * cellSize;
}

/** Links an entry and its child to each other. */
export function adopt(i32: Int32Array, entry: number, child: number): void {
  i32[entryWord(entry, BlockColumn.child)] = child;
  i32[child + (i32[blockAt(entry) + Block.height] === 0 ? Cluster.indexEntry : Block.parentEntry)] = entry;
}

export function moveEntry(i32: Int32Array, from: number, to: number): void {
  for (let column = BlockColumn.min; column < BlockColumn.count; column++)
    i32[entryWord(to, column)] = i32[entryWord(from, column)];
  adopt(i32, to, childAt(i32, from));
}

/** Takes an entry out of its block. The last entry takes its place. */
export function removeEntry(i32: Int32Array, entry: number): void {
  const last = entryIn(blockAt(entry), --i32[blockAt(entry) + Block.count]);
  if (entry !== last) moveEntry(i32, last, entry);
  i32[entryWord(last, BlockColumn.child)] = 0;
}

/** Adds the clusters under a block to a list, and returns the list. */
export function listClusters(i32: Int32Array, block: number, clusters: number[] = []): number[] {
  for (let position = 0; position < i32[block + Block.count]; position++) {
    const child = childAt(i32, entryIn(block, position));
    if (i32[block + Block.height] > 0) listClusters(i32, child, clusters);
    else clusters.push(child);
  }
  return clusters;
}

/** The index block that holds a cluster's entry. */
export function blockOf(i32: Int32Array, cluster: number): number {
  return blockAt(i32[cluster + Cluster.indexEntry]);
}
