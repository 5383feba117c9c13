const MIN_BUCKETS = 16;

/** A reusable map from a cluster's address to a non-negative integer. Emptying it costs what it was sized for. */
export class ClusterMap {
  /** Pairs of cluster and value. */
  private buckets = new Int32Array(MIN_BUCKETS * 2);
  private shift = 0;
  private size = 0;

  reset(expectedSize: number): void {
    this.shift = Math.clz32(Math.max(expectedSize * 2, MIN_BUCKETS - 1));
    this.size = 0;
    const length = 2 << (32 - this.shift);
    if (length > this.buckets.length) this.buckets = new Int32Array(length);
    else for (let at = 0; at < length; at += 2) this.buckets[at] = 0;
  }

  /** -1 if absent. */
  get(cluster: number): number {
    const at = this.probe(cluster);
    return this.buckets[at] === 0 ? -1 : this.buckets[at + 1];
  }

  /** For a cluster that is absent. */
  add(cluster: number, value: number): void {
    if (++this.size * 2 > -1 >>> this.shift) this.grow();
    const at = this.probe(cluster);
    this.buckets[at] = cluster;
    this.buckets[at + 1] = value;
  }

  private grow(): void {
    const old = this.buckets.slice(0, 2 << (32 - this.shift));
    this.reset(this.size * 2);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.add(old[at], old[at + 1]);
    this.size++;
  }

  private probe(cluster: number): number {
    const { buckets, shift } = this;
    let index = (Math.imul(cluster >> 4, 0x9e3779b1) >>> shift) | 0;
    while (buckets[index * 2] !== 0 && buckets[index * 2] !== cluster) index = (index + 1) & (-1 >>> shift);
    return index * 2;
  }
}
