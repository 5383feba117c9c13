import type { Vector } from './vector.js';

const GOLDEN_GAMMA = 0x9e3779b9;

/** A small seeded generator: a counter, scrambled. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = scramble(seed);
  }

  /** A generator of its own for a tick or a pass. Forking draws nothing, and neither affects the other. */
  fork(label: string | number): Random {
    let seed = this.state;
    for (const letter of String(label)) seed = scramble(seed + GOLDEN_GAMMA + letter.charCodeAt(0));
    return new Random(seed);
  }

  /** From `min` up to, but not including, `max`. */
  between(min: number, max: number): number {
    this.state = (this.state + GOLDEN_GAMMA) >>> 0;
    return min + (scramble(this.state) / 2 ** 32) * (max - min);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.between(0, items.length))];
  }

  /** Up to `reach` along each axis. */
  offset(reach: number): Vector {
    return { x: this.between(-reach, reach), y: this.between(-reach, reach) };
  }
}

/** MurmurHash3's finaliser: each bit of the input flips about half of the output. */
function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
