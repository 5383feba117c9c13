const MIN_SLOTS = 16;

/** A reusable map from a cluster's address to a non-negative integer. Emptying it costs what it was sized for. */
export class ClusterMap {
  /** Pairs of cluster and value. */
  private slots = new Int32Array(MIN_SLOTS * 2);
  private shift = 0;
  private size = 0;

  reset(expectedSize: number): void {
    this.shift = Math.clz32(Math.max(expectedSize * 2, MIN_SLOTS - 1));
    this.size = 0;
    const length = 2 << (32 - this.shift);
    if (length > this.slots.length) this.slots = new Int32Array(length);
    else for (let at = 0; at < length; at += 2) this.slots[at] = 0;
  }

  /** -1 if absent. */
  get(cluster: number): number {
    const at = this.probe(cluster);
    return this.slots[at] === 0 ? -1 : this.slots[at + 1];
  }

  /** For a cluster that is absent. */
  add(cluster: number, value: number): void {
    if (++this.size * 2 > -1 >>> this.shift) this.grow();
    const at = this.probe(cluster);
    this.slots[at] = cluster;
    this.slots[at + 1] = value;
  }

  private grow(): void {
    const old = this.slots.slice(0, 2 << (32 - this.shift));
    this.reset(this.size * 2);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.add(old[at], old[at + 1]);
    this.size++;
  }

  private probe(cluster: number): number {
    const { slots, shift } = this;
    let index = (Math.imul(cluster >> 4, 0x9e3779b1) >>> shift) | 0;
    while (slots[index * 2] !== 0 && slots[index * 2] !== cluster) index = (index + 1) & (-1 >>> shift);
    return index * 2;
  }
}
