import { lowestBit } from '../../../storage/layout/lanes.js';

/** A set of small integers that finds a number's neighbours. */
export class BitSet {
  private words = new Int32Array(0);

  /** Empties it, for numbers below `size`. */
  reset(size: number): void {
    const length = (size >> 5) + 1;
    if (length > this.words.length) this.words = new Int32Array(length * 2);
    else this.words.fill(0, 0, length);
  }

  add(number: number): void {
    this.words[number >> 5] |= 1 << number;
  }

  /** The largest member below `number`, or something below `start` if there is none from there on. */
  before(number: number, start: number): number {
    let at = number >> 5;
    let word = this.words[at] & ~(-1 << number);
    while (word === 0 && at > start >> 5) word = this.words[--at];
    return at * 32 + 31 - Math.clz32(word);
  }

  /** The least member from `number` on, or at least `end` if there is none below that. */
  from(number: number, end: number): number {
    let at = number >> 5;
    let word = this.words[at] & (-1 << number);
    while (word === 0 && at < end >> 5) word = this.words[++at];
    return word === 0 ? end : at * 32 + lowestBit(word);
  }
}
