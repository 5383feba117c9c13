// Counts, by cluster, the writes that comparing numbers would not reveal: a load from disk, a teleport, and a new string
// or bytes. While a cluster's count stays the same, the encoder of packets need not look for those in each moved entity.
// Clusters share counts by their address, which can only make it look more often.

import { Cluster } from '../layout/clusters.js';
import { Section } from '../layout/globals.js';

function counterOf(cluster: number): number {
  return (Section.rareWrites + ((cluster >> Cluster.wordBits) & (Section.rareWriteWords - 1))) | 0;
}

export function countRareWrite(i32: Int32Array, cluster: number): void {
  i32[counterOf(cluster)]++;
}

/** The count wraps, and a restore leaves it alone. */
export function rareWritesOf(i32: Int32Array, cluster: number): number {
  return i32[counterOf(cluster)];
}
