// The records of the grid and of its cluster indexes, declared once for TypeScript and for the kernels.
//
// A square of level 0 is `cellSize` wide, and one of level n is 4 x 4 squares of level n - 1. A cell is a square that
// has a cluster index. Cells are of level 0, except in sparse land, where they are merged into larger ones.

/** Overhang is measured in classes of this fraction of `cellSize`. */
export const REACH_CLASS_CELLS: number = 2 ** -6;

/** The width of a square of `Level.region`, in units of `cellSize`. */
export const REGION_CELLS: number = 4;

export const enum Level {
  /** The widest merged cell. */
  maxCell = 6,
  /** The unit in which a persistent world is saved. Its cells, and those of f32 tables, are no wider. */
  region = 1,
  /** Coordinates are i32, so this level is at most 4 squares wide. */
  top = 15,
}

/** A square of level 1 or more that has cells below it. Child `(y & 3) * 4 + (x & 3)` has a bit, or a word, in each list. */
export const enum GridNode {
  x = 0,
  y = 1,
  level = 2,
  parent = 3,
  /** The children that are cells, and those that are nodes. One is both while upkeep divides or merges it. */
  cellBits = 4,
  nodeBits = 5,
  /** The children in which arriving entities are filed. */
  openBits = 6,
  /** The root block of each cell. */
  roots = 16,
  nodes = 32,
  /** The union of `BlockColumn.tables`, and of the categories, of everything in and below each child. */
  tables = 48,
  categories = 64,
  words = 80,
}

/** An entry of a `KeyMap`. */
export const enum MapEntry {
  a = 0,
  b = 1,
  c = 2,
  value = 3,
  words = 4,
}

/**
 * What a `KeyMap` multiplies each word of a key by. The first two are 2^32 divided by the plastic number and by its
 * square, so that the cells of a rectangle almost never share a bucket.
 */
export const enum HashFactor {
  a = 0xc13fa9a9 | 0,
  b = 0x91e10da5 | 0,
  c = 0xbb67ae85 | 0,
}

/** One node of a cell's cluster index. Its entries follow the header, in groups of four. */
export const enum Block {
  count = 0,
  capacity = 1,
  /** The entry above this block; 0 at a root. */
  parentEntry = 2,
  /** 0 when the children are clusters. */
  height = 3,
  /** Three i32: the lowest corner of the cell, in squares of level 0. The boxes are relative to it. */
  cell = 4,
  /** The cell's level. */
  level = 7,
  groups = 8,
}

/**
 * A group has a vector of four values for each of these. A plain 2D query reads only the first six.
 * Boxes are f32, in units of `cellSize`, and rounded outward. A 2D cluster spans all z.
 */
export const enum BlockColumn {
  /** 0 in a vacant entry. */
  child = 0,
  min = 1,
  max = 4,
  categories = 7,
  /** Bit `ordinal % 32` for each table below. */
  tables = 8,
  count = 9,
}

export const enum EntryGroup {
  entries = 4,
  words = entries * BlockColumn.count,
}

/** An entry is named by `block << blockShift | position`. Blocks are 16-word aligned, which leaves five bits. */
export const enum IndexEntry {
  blockShift = 1,
  positionMask = 31,
}
