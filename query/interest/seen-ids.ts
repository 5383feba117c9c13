// The ids that an observer saw, as 32-bit words. The high words exist only once it has seen an id that needs one.

import { NO_WORDS } from '../../storage/base/arrays.js';

const WORD_VALUES = 2 ** 32;

export class SeenIds {
  private low = NO_WORDS;
  private high: Int32Array | undefined = undefined;

  get length(): number {
    return this.low.length;
  }

  /** Forgets all ids. */
  resize(length: number): void {
    this.low = length === 0 ? NO_WORDS : new Int32Array(length);
    this.high = undefined;
  }

  get(index: number): number {
    const low = this.low[index] >>> 0;
    return this.high === undefined ? low : low + this.high[index] * WORD_VALUES;
  }

  set(index: number, id: number): void {
    this.low[index] = id;
    if (id >= WORD_VALUES) this.high ??= new Int32Array(this.low.length);
    if (this.high !== undefined) this.high[index] = id / WORD_VALUES;
  }
}
