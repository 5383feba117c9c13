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
