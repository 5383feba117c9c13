// A 64-bit running hash for each lane of a cluster, so that a page is hashed a column at a time.
// Each step is a permutation of the state: two inputs that differ in one value never hash alike.

import { Limit } from '../layout/clusters.js';

/** Every NaN hashes as this one, whose payload differs between processors. */
const NAN_HIGH = 0x7ff80000;

function scramble(value: number, multiplier: number): number {
  const product = Math.imul(value ^ (value >>> 16), multiplier);
  return product ^ (product >>> 15);
}

export class HashLanes {
  readonly low = new Int32Array(Limit.lanes);
  readonly high = new Int32Array(Limit.lanes);
  /** One for each lane, for `addNumbers`. */
  readonly numbers = new Float64Array(Limit.lanes);
  private readonly halves = new Int32Array(this.numbers.buffer);

  /** Starts every lane from this state. */
  start(low: number, high: number): void {
    this.low.fill(low);
    this.high.fill(high);
  }

  addWords(lane: number, lowWord: number, highWord: number): void {
    const low = scramble(this.low[lane] ^ lowWord, 0x85ebca6b | 0);
    const high = scramble(((this.high[lane] ^ highWord) + low) | 0, 0xc2b2ae35 | 0);
    this.low[lane] = scramble((((low + high) | 0) + 0x1e3779b9) | 0, 0x27d4eb2f);
    this.high[lane] = high;
  }

  addNumbers(laneCount: number): void {
    const { numbers, halves } = this;
    for (let lane = 0; lane < laneCount; lane++) {
      const isNotANumber = Number.isNaN(numbers[lane]);
      this.addWords(lane, isNotANumber ? 0 : halves[lane * 2], isNotANumber ? NAN_HIGH : halves[lane * 2 + 1]);
    }
  }

  addBytes(lane: number, bytes: Uint8Array): void {
    this.addWords(lane, bytes.length, 0);
    for (let at = 0; at < bytes.length; at += 4) {
      let word = 0;
      for (let index = Math.min(at + 4, bytes.length) - 1; index >= at; index--) word = (word << 8) | bytes[index];
      this.addWords(lane, word, 0);
    }
  }

  /** The same as `addBytes` of its UTF-16. */
  addText(lane: number, text: string): void {
    this.addWords(lane, text.length * 2, 0);
    // Past the end, `charCodeAt` gives NaN, which shifts to 0.
    for (let at = 0; at < text.length; at += 2)
      this.addWords(lane, text.charCodeAt(at) | (text.charCodeAt(at + 1) << 16), 0);
  }
}
