// The records of a batch, declared once for TypeScript and for the kernels. Offsets count words.

/** One cluster's share of a batch. */
export const enum BatchEntry {
  lanesLow = 0,
  lanesHigh = 1,
  changedLow = 2,
  changedHigh = 3,
  /** Rows whose body may have left its home, counted from `firstRow`. */
  suspectsLow = 4,
  suspectsHigh = 5,
  cluster = 6,
  firstRow = 7,
  words = 8,
  capacity = 128,
}
