// Compiled twice, by TypeScript and into the kernels.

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
  /** Six f64, which come first. */
  body = 0,
  /** f64 */
  id = 12,
  category = 14,
  /** The id's word in the directory. */
  entry = 15,
  /** The cluster whose home holds the body, or 0. */
  leaf = 16,
  location = 17,
  /** Whether the cluster's box grew when it was written. */
  grew = 18,
  words = 20,
}
