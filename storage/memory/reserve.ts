// Memory within `maxBytes` that is kept from writes, so that a transaction which runs out of it can still be undone.

import { Global } from '../layout/globals.js';
import type { Arena } from './arena.js';
import { type Heap, OVERREAD_WORDS } from './heap.js';

/** A reserve grows by at least this much, so that a block of it can hold a usual page. */
const STEP_WORDS = 1024;

/** How much was set aside at some moment. */
export interface ReserveMark {
  readonly spareWords: number;
  readonly heldBackBytes: number;
  readonly blockCount: number;
}

export class Reserve {
  private readonly arena: Arena;
  private readonly heap: Heap;
  /** Set aside, and not yet asked for. */
  private spareWords = 0;
  private readonly blocks: { readonly address: number; readonly words: number }[] = [];

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
  }

  get isEmpty(): boolean {
    return this.arena.heldBackBytes === 0 && this.blocks.length === 0;
  }

  mark(): ReserveMark {
    return { spareWords: this.spareWords, heldBackBytes: this.arena.heldBackBytes, blockCount: this.blocks.length };
  }

  /** Holds back room that the heap has yet to grow into, or else takes a free block. Throws OUT_OF_MEMORY. */
  add(words: number): void {
    const { arena } = this;
    if (words > this.spareWords) {
      const step = Math.max(words, STEP_WORDS);
      const end = arena.i32[Global.heapTop] + OVERREAD_WORDS + step;
      if (end * 4 + arena.heldBackBytes <= arena.maxBytes) arena.heldBackBytes += step * 4;
      else this.blocks.push({ address: this.heap.allocate(step), words: step });
      this.spareWords += step;
    }
    this.spareWords -= words;
  }

  /** Gives back what has been set aside since the mark. */
  release({ spareWords, heldBackBytes, blockCount }: ReserveMark): void {
    while (this.blocks.length > blockCount) {
      const [{ address, words }] = this.blocks.splice(-1);
      this.heap.free(address, words);
    }
    this.arena.heldBackBytes = heldBackBytes;
    this.spareWords = spareWords;
  }
}
