// The ids that an observer saw, in chunks that have a place for each lane of a cluster. They are kept as 32-bit words,
// and the high words exist only once it has seen an id that needs one.

import { NO_WORDS } from '../../storage/base/arrays.js';
import { Limit } from '../../storage/layout/clusters.js';

export const NO_CHUNK = -1;
const WORD_VALUES = 2 ** 32;
const GROWTH = 1.25;
/** So few unused chunks are not worth a smaller array. */
const SPARE_CHUNKS = 8;

function resized(words: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const copy = new Int32Array(length);
  copy.set(words);
  return copy;
}

export class SeenIds {
  private low = NO_WORDS;
  private high: Int32Array | undefined = undefined;
  /** Where the chunks that have never been taken start. */
  private end = 0;
  /** A free chunk starts with the index of the next. */
  private firstFree = NO_CHUNK;
  private chunksInUse = 0;

  get length(): number {
    return this.low.length;
  }

  get isMostlyFree(): boolean {
    return (this.chunksInUse * 2 + SPARE_CHUNKS) * Limit.lanes < this.end;
  }

  /** Makes room for this many chunks in all. */
  reserve(chunks: number): void {
    if (chunks * Limit.lanes <= this.low.length) return;
    this.low = resized(this.low, chunks * Limit.lanes);
    this.high &&= resized(this.high, this.low.length);
  }

  /** Returns the index of the chunk's first id. */
  takeChunk(): number {
    this.chunksInUse++;
    const reused = this.firstFree;
    if (reused !== NO_CHUNK) {
      this.firstFree = this.low[reused];
      return reused;
    }
    if (this.end === this.low.length) this.reserve(Math.ceil(this.chunksInUse * GROWTH));
    this.end += Limit.lanes;
    return this.end - Limit.lanes;
  }

  freeChunk(first: number): void {
    this.chunksInUse--;
    this.low[first] = this.firstFree;
    this.firstFree = first;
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
