// Compiled twice, by TypeScript and into the kernels.

/** A move that has been accepted and not yet written. */
export const enum MoveRecord {
  /** Three f64, with NaN for a z that stays. */
  target = 0,
  /** The directory's word for the entity, since an earlier move may change its location. */
  entry = 6,
  /** Once it is written: the entity's cluster, or 0 if the entity was there already. */
  changedCluster = 7,
  words = 8,
}
