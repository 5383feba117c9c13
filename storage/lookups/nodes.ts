// The nodes of a look-up's tree. They have the same layout in the arena and on disk.

/** Offsets count f64 numbers. */
export const enum Node {
  /** 0 for a leaf. */
  height = 0,
  /** Where its last entry ends. */
  end = 1,
  entries = 2,
  /** 128 entries of a leaf, or 96 of a branch. */
  length = entries + 384,
}

/** A branch's entry is the least that its child may hold. The first child also holds whatever is less. */
export const enum Slot {
  high = 0,
  low = 1,
  id = 2,
  child = 3,
  leafLength = 3,
  branchLength = 4,
}

/** Where one tree keeps its nodes. A node is named by a number above 0. */
export interface NodeStore {
  /** 0 while the tree is empty. */
  root: number;
  /** Throws CORRUPT for a saved node that is damaged. */
  read(node: number): Float64Array;
  /** `read`, for a node that is about to change. */
  edit(node: number): Float64Array;
  /** A node with arbitrary contents. Throws OUT_OF_MEMORY. */
  create(): number;
  free(node: number): void;
  /** Frees every node. */
  clear(): void;
}
