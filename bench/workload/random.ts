export interface Range {
  min: number;
  max: number;
}

/** A seeded generator (mulberry32), so that every run measures the same worlds. */
export class Random {
  constructor(private state: number) {}

  next(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  within({ min, max }: Range): number {
    return min + this.next() * (max - min);
  }

  logWithin({ min, max }: Range): number {
    return min * (max / min) ** this.next();
  }

  angle(): number {
    return this.next() * 2 * Math.PI;
  }

  /** The numbers below `count`, shuffled. */
  order(count: number): Int32Array {
    const order = new Int32Array(count);
    for (let i = 0; i < count; i++) {
      const other = this.below(i + 1);
      order[i] = order[other];
      order[other] = i;
    }
    return order;
  }
}
