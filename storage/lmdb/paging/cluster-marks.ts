import { grown } from '../../base/arrays.js';
import { Cluster } from '../../layout/clusters.js';

/** A bit for each cluster, by its address. Unlike a `Set`, it stays in the processor's cache. */
export class ClusterMarks {
  private words = new Int32Array(1);

  has(cluster: number): boolean {
    const at = cluster >> (Cluster.wordBits + 5);
    return at < this.words.length && (this.words[at] & (1 << (cluster >> Cluster.wordBits))) !== 0;
  }

  /** False if it was marked already. */
  mark(cluster: number): boolean {
    if (this.has(cluster)) return false;
    const at = cluster >> (Cluster.wordBits + 5);
    if (at >= this.words.length) this.words = grown(this.words, at + 1);
    this.words[at] |= 1 << (cluster >> Cluster.wordBits);
    return true;
  }

  unmark(cluster: number): void {
    const at = cluster >> (Cluster.wordBits + 5);
    if (at < this.words.length) this.words[at] &= ~(1 << (cluster >> Cluster.wordBits));
  }

  clear(): void {
    this.words.fill(0);
  }
}
