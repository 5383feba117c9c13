// Finds a track by its entity's id. A `Map` takes several cache misses for that, and this takes one.

const MIN_BUCKETS = 16;

export class TrackIndex {
  size = 0;
  /** Pairs of id and track, with linear probing. An empty bucket is all zeros. */
  private buckets = new Float64Array(MIN_BUCKETS * 2);

  /** 0 if there is none. */
  get(id: number): number {
    return this.buckets[this.probe(id) + 1] | 0;
  }

  /** For an id that is absent. */
  add(id: number, track: number): void {
    if (this.size * 4 >= this.buckets.length) this.resize(this.buckets.length * 2);
    this.put(id, track);
    this.size++;
  }

  /** For an id that is present. Later pairs shift back, so that no search stops early. */
  delete(id: number): void {
    const { buckets } = this;
    const mask = buckets.length - 1;
    let hole = this.probe(id);
    for (let at = (hole + 2) & mask; buckets[at] !== 0; at = (at + 2) & mask) {
      if (((at - this.homeOf(buckets[at])) & mask) < ((at - hole) & mask)) continue;
      buckets[hole] = buckets[at];
      buckets[hole + 1] = buckets[at + 1];
      hole = at;
    }
    buckets[hole] = buckets[hole + 1] = 0;
    if (--this.size * 32 < buckets.length && buckets.length > MIN_BUCKETS * 2) this.resize(buckets.length / 2);
  }

  *tracks(): Generator<number> {
    for (let at = 0; at < this.buckets.length; at += 2) if (this.buckets[at] !== 0) yield this.buckets[at + 1];
  }

  private homeOf(id: number): number {
    const hash = Math.imul(id ^ Math.imul(id / 2 ** 32, 0x85ebca77), 0x9e3779b1);
    return (hash >>> (Math.clz32(this.buckets.length) + 1)) & ~1;
  }

  /** Where an id is, or would be put. */
  private probe(id: number): number {
    const { buckets } = this;
    let at = this.homeOf(id);
    while (buckets[at] !== id && buckets[at] !== 0) at = (at + 2) & (buckets.length - 1);
    return at;
  }

  private put(id: number, track: number): void {
    const at = this.probe(id);
    this.buckets[at] = id;
    this.buckets[at + 1] = track;
  }

  private resize(length: number): void {
    const old = this.buckets;
    this.buckets = new Float64Array(length);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.put(old[at], old[at + 1]);
  }
}
