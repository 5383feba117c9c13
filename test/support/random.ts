/** A seeded generator (SplitMix32): the same seed gives the same numbers on every machine. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed, 0x2c1b3c6d);
  }

  uint32(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return (bits ^ (bits >>> 15)) >>> 0;
  }

  /** In [0, 1) with all 53 bits in use, so that a value stored in too few bits shows. */
  fraction(): number {
    return (this.uint32() * 2 ** 21 + (this.uint32() >>> 11)) / 2 ** 53;
  }

  between(low: number, high: number): number {
    return low + this.fraction() * (high - low);
  }

  /** Both ends are included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.integer(0, items.length - 1)];
  }

  weighted<T extends { weight: number }>(items: readonly T[]): T {
    let remaining = this.fraction() * items.reduce((sum, item) => sum + item.weight, 0);
    for (const item of items) {
      remaining -= item.weight;
      if (remaining < 0) return item;
    }
    return items[0];
  }

  subset<T>(items: readonly T[], probability = 0.5): T[] {
    return items.filter(() => this.chance(probability));
  }

  /** All the items in a random order, or only `most` of them. */
  shuffled<T>(items: Iterable<T>, most = Infinity): T[] {
    const result = [...items];
    const start = Math.max(result.length - most, 0);
    for (let i = result.length - 1; i > 0 && i >= start; i--) {
      const j = this.integer(0, i);
      const item = result[j];
      result[j] = result[i];
      result[i] = item;
    }
    return result.slice(start);
  }
}
