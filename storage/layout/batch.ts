// The records of a batch, declared once for TypeScript and for the kernels. Offsets count words.

/** One cluster's share of a batch. */
export const enum BatchEntry {
  lanesLow = 0,
  lanesHigh = 1,
  changedLow = 2,
  changedHigh = 3,
  /** Rows whose body may have left its home, counted from `firstRow`. After `advance` they are lanes. */
  suspectsLow = 4,
  suspectsHigh = 5,
  cluster = 6,
  firstRow = 7,
  count = 8,
  /** Whether some entities that have left their home stay in the cluster for now. */
  keepsStrays = 9,
  words = 10,
  capacity = 80,
}

/** A column that the next kernel moves between pages and rows. */
export const enum BatchColumn {
  offset = 0,
  type = 1,
  /** The origin's axis for a coordinate, or -1. */
  axis = 2,
  rows = 3,
  words = 4,
  capacity = 112,
}

/** How a batch divides `Section.workspace`. */
export const enum BatchArea {
  columns = BatchEntry.capacity * BatchEntry.words,
  /** One f64 for each lane, where otherLanes wait while a column is written over. */
  otherLanes = columns + BatchColumn.capacity * BatchColumn.words,
  rows = otherLanes + 128,
}

/** Where a body lies along one axis. It takes the place of a row's f64. */
export const enum Located {
  /** In the upper half of its word. */
  spot = 0,
  cell = 1,
  words = 2,
  spotShift = 16,
  /** Set below the spot unless the body is plainly valid and not oversized. Then the rest means nothing. */
  needsCare = 1,
}
