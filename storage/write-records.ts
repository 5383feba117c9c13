// Compiled twice, by TypeScript and into the kernels.

export const enum Spot {
  /** A spot divides its partition into two to this power along each axis. */
  bits = 16,
}

/** A move that has been accepted and not yet written. */
export const enum MoveRecord {
  /** Three f64, with NaN for a z that stays. */
  target = 0,
  /** The directory's word for the entity, since an earlier move may change its location. */
  entry = 6,
  /** `Placed` bits, once it is written. */
  placed = 7,
  words = 8,
}

/** What the kernels need of a spawn that has been accepted and not yet written. */
export const enum SpawnRecord {
  /** Six f64. */
  body = 0,
  /** f64 */
  id = 12,
  category = 14,
  /** The id's word in the directory. */
  entry = 15,
  /** The table's map of grid partitions, and its `Shape` bits. */
  partitions = 16,
  shape = 17,
  /** The cluster whose home holds the body, or 0. */
  leaf = 18,
  /** `Placed` bits, once it is written. */
  placed = 19,
  words = 20,
}
