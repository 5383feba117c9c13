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
  /** One f64 for each lane. It saves the lanes outside the batch while a whole column is overwritten. */
  otherLanes = columns + BatchColumn.capacity * BatchColumn.words,
  rows = otherLanes + 128,
}

/** Where a row of a bulk load goes. It has all that a write needs, so the cluster's header is not read again. */
export const enum RowTarget {
  location = 0,
  /** The byte address of the main page, plus the number of its last lane. */
  lastLaneOfPage = 1,
  words = 2,
}
