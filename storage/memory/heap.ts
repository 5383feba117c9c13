// Hands out the arena in 64-byte granules. Blocks carry no header, so `free` is told their size.
// Free blocks wait in a list for their size; neighbours are merged only when the heap would otherwise grow.

import { fail } from '../base/errors.js';
import { FreeLists, Global, Section } from '../layout/globals.js';
import { lowestBit } from '../layout/lanes.js';
import type { Arena } from './arena.js';
import { SYSTEM_REFUSAL } from './system-memory.js';

export const GRANULE_WORDS = 16;
/** How many blocks of a shared list are tried while the heap can still grow. */
const MAX_PROBES = 8;
/** Kernels read whole vectors, which may run this far past the last page. */
export const OVERREAD_WORDS = 256;
export const POOL_CHUNK_WORDS = 512;

/** `allocatePacked` reserves the heap in spans of this size. */
const SPAN_WORDS = 16384;
/** Packing matters only in a heap of this size. */
const MIN_PACKED_HEAP_WORDS = SPAN_WORDS * 16;
/** A new span is started only if the heap has room for this many. */
const SPARE_SPANS = 2;
const SYSTEM_PAGE_WORDS = 1024;

const enum FreeBlock {
  next = 0,
  granules = 1,
}

export function granulesOf(words: number): number {
  return Math.ceil(words / GRANULE_WORDS);
}

/** How much further than `top` the heap may want to grow, for the spans of `allocatePacked`. */
export function packingHeadroom(top: number): number {
  return top > MIN_PACKED_HEAP_WORDS ? SPAN_WORDS * (SPARE_SPANS + 1) : 0;
}

function listOf(granules: number): number {
  if (granules < FreeLists.exact) return granules;
  const doublings = Math.clz32(FreeLists.exact) - Math.clz32(granules);
  const quarter = ((granules >> doublings) - FreeLists.exact) / (FreeLists.exact / 4);
  return FreeLists.exact + doublings * 4 + Math.floor(quarter);
}

export class Heap {
  /** Ends the message of OUT_OF_MEMORY. */
  adviceWhenFull = '';
  private readonly arena: Arena;

  constructor(arena: Arena) {
    this.arena = arena;
    arena.i32[Global.heapTop] ||= Section.heap;
  }

  get usedBytes(): number {
    const { i32 } = this.arena;
    const spareWords = i32[Global.freeWords] + i32[Global.packedSpanEnd] - i32[Global.packedSpanStart];
    return (i32[Global.heapTop] - spareWords - Section.globals) * 4;
  }

  /** The block's contents are arbitrary. Throws OUT_OF_MEMORY. */
  allocate(words: number): number {
    const granules = granulesOf(words);
    let block = this.takeFree(granules, MAX_PROBES);
    if (block === 0 && this.isFragmented()) {
      this.sweep();
      block = this.takeFree(granules, MAX_PROBES);
    }
    if (block !== 0) return block;
    if (!this.canRaiseTop(granules)) {
      this.require(words);
      return this.takeFree(granules, Infinity) || this.allocate(words);
    }
    const { i32 } = this.arena;
    block = i32[Global.heapTop];
    const end = block + granules * GRANULE_WORDS;
    i32[Global.heapTop] = end;
    // Fresh memory that is read before it is written costs two page faults instead of one.
    for (let at = (block + SYSTEM_PAGE_WORDS - 1) & -SYSTEM_PAGE_WORDS; at < end; at += SYSTEM_PAGE_WORDS) i32[at] = 0;
    return block;
  }

  /**
   * `allocate` for the small records that a query passes through. Scattered between main pages, each would cost a miss in
   * the processor's page table cache, so they are packed together.
   */
  allocatePacked(words: number): number {
    const granules = granulesOf(words);
    const size = granules * GRANULE_WORDS;
    if (granules >= FreeLists.exact) return this.allocate(words);
    const list = Global.freeLists + FreeLists.count + granules;
    const reused = granules < FreeLists.packed ? this.arena.i32[list] : 0;
    if (reused !== 0) {
      this.arena.i32[list] = this.arena.i32[reused + FreeBlock.next];
      this.arena.i32[Global.freeWords] -= size;
      return reused;
    }
    const left = this.arena.i32[Global.packedSpanEnd] - this.arena.i32[Global.packedSpanStart];
    if (left < size && !this.startSpan()) return this.allocate(words);
    const { i32 } = this.arena;
    i32[Global.packedSpanStart] += size;
    return i32[Global.packedSpanStart] - size;
  }

  allocateZeroed(words: number): number {
    const block = this.allocatePacked(words);
    this.arena.i32.fill(0, block, block + words);
    return block;
  }

  free(block: number, words: number, list = listOf(granulesOf(words))): void {
    const granules = granulesOf(words);
    this.arena.i32[Global.freedSinceSweep] = Math.min(this.arena.i32[Global.freedSinceSweep] + granules, 2 ** 30);
    this.addFree(block, granules, list);
  }

  /** `free` for a block from `allocatePacked`. It is kept for the next such block, so that packing survives churn. */
  freePacked(block: number, words: number): void {
    const { i32 } = this.arena;
    const granules = granulesOf(words);
    const isPacking = granules < FreeLists.packed && i32[Global.packedSpanEnd] !== 0;
    this.free(block, words, isPacking ? FreeLists.count + granules : listOf(granules));
  }

  /** Throws OUT_OF_MEMORY now, or promises that allocations of this many words in all will succeed. */
  require(words: number): void {
    const granules = granulesOf(words);
    if (this.hasRoom(granules)) return;
    if (this.arena.i32[Global.freedSinceSweep] > 0) this.sweep();
    if (this.hasRoom(granules) || (this.arena.raiseLimit() && this.hasRoom(granules))) return;
    const { i32, maxBytes, heldBackBytes } = this.arena;
    const inUse = this.usedBytes + Section.globals * 4 + heldBackBytes;
    const end = i32[Global.heapTop] + granules * GRANULE_WORDS + OVERREAD_WORDS;
    const isPastLimit = end * 4 + heldBackBytes > maxBytes;
    const cause = isPastLimit ? `maxBytes at ${maxBytes}` : SYSTEM_REFUSAL;
    fail(
      'OUT_OF_MEMORY',
      `this needs ${words * 4} more bytes, with ${inUse} in use and ${cause}${this.adviceWhenFull}`,
    );
  }

  /** A record from the pool at `head`, whose free records are linked through `linkOffset`. New ones are zeroed. */
  takePooled(head: number, recordWords: number, linkOffset: number): number {
    if (this.arena.i32[head] === 0) {
      const chunk = this.allocateZeroed(POOL_CHUNK_WORDS);
      for (let at = chunk + POOL_CHUNK_WORDS - recordWords; at >= chunk; at -= recordWords) {
        this.returnPooled(head, at, linkOffset);
      }
    }
    const { i32 } = this.arena;
    const record = i32[head];
    i32[head] = i32[record + linkOffset];
    return record;
  }

  returnPooled(head: number, record: number, linkOffset: number): void {
    const { i32 } = this.arena;
    i32[record + linkOffset] = i32[head];
    i32[head] = record;
  }

  /** Checks that the free blocks lie inside the heap, apart from each other, and add up. */
  validate(): void {
    const { i32 } = this.arena;
    let end: number = Section.heap;
    let words = 0;
    for (const block of this.freeBlocks()) {
      if (block < end) fail('CORRUPT', `free blocks overlap at word ${block}`);
      end = block + i32[block + FreeBlock.granules] * GRANULE_WORDS;
      words += end - block;
    }
    if (end > i32[Global.heapTop] || words !== i32[Global.freeWords]) fail('CORRUPT', 'the free lists do not add up');
  }

  /** Reserves a new span. False if the heap is small, has much free space, or is near its limit. */
  private startSpan(): boolean {
    const top = this.arena.i32[Global.heapTop];
    const isWorthIt = top > MIN_PACKED_HEAP_WORDS && this.arena.i32[Global.freeWords] < top / 16;
    if (!isWorthIt || top * 2 > this.arena.maxBytes / 4 || !this.canRaiseTop(granulesOf(SPAN_WORDS * SPARE_SPANS)))
      return false;
    const { i32 } = this.arena;
    const left = i32[Global.packedSpanEnd] - i32[Global.packedSpanStart];
    if (left > 0) this.free(i32[Global.packedSpanStart], left);
    i32[Global.packedSpanStart] = top;
    i32[Global.packedSpanEnd] = i32[Global.heapTop] = top + SPAN_WORDS;
    return true;
  }

  private hasRoom(granules: number): boolean {
    return this.canRaiseTop(granules) || this.findFree(granules, Infinity) !== 0;
  }

  private canRaiseTop(granules: number): boolean {
    return this.arena.growTo(this.arena.i32[Global.heapTop] + granules * GRANULE_WORDS + OVERREAD_WORDS);
  }

  private isFragmented(): boolean {
    const { i32 } = this.arena;
    const threshold = i32[Global.heapTop] / 16;
    return i32[Global.freeWords] > threshold && i32[Global.freedSinceSweep] * GRANULE_WORDS > threshold;
  }

  /** The word that points to the best free block, or 0. */
  private findFree(granules: number, maxProbes: number): number {
    const { i32 } = this.arena;
    const own = listOf(granules);
    let link = Global.freeLists + own;
    for (let probes = 0; i32[link] !== 0 && probes < maxProbes; probes++, link = i32[link] + FreeBlock.next) {
      if (i32[i32[link] + FreeBlock.granules] >= granules) return link;
    }
    // Any block of a later list is large enough.
    for (let list = own + 1; list < FreeLists.count; list = (list | 31) + 1) {
      const bits = i32[Global.freeListBits + (list >> 5)] & (-1 << list);
      if (bits !== 0) return Global.freeLists + (list & ~31) + lowestBit(bits);
    }
    return 0;
  }

  private takeFree(granules: number, maxProbes: number): number {
    const link = this.findFree(granules, maxProbes);
    if (link === 0) return 0;
    const { i32 } = this.arena;
    const block = i32[link];
    const size = i32[block + FreeBlock.granules];
    const list = listOf(size);
    i32[link] = i32[block + FreeBlock.next];
    if (i32[Global.freeLists + list] === 0) i32[Global.freeListBits + (list >> 5)] &= ~(1 << list);
    i32[Global.freeWords] -= size * GRANULE_WORDS;
    if (size > granules) this.addFree(block + granules * GRANULE_WORDS, size - granules);
    return block;
  }

  private addFree(block: number, granules: number, list = listOf(granules)): void {
    const { i32 } = this.arena;
    i32[block + FreeBlock.next] = i32[Global.freeLists + list];
    i32[block + FreeBlock.granules] = granules;
    i32[Global.freeLists + list] = block;
    if (list < FreeLists.count) i32[Global.freeListBits + (list >> 5)] |= 1 << list;
    i32[Global.freeWords] += granules * GRANULE_WORDS;
  }

  /** Ascending. */
  private freeBlocks(): Int32Array {
    const { i32 } = this.arena;
    const blocks: number[] = [];
    for (let list = 1; list < FreeLists.count + FreeLists.packed; list++) {
      for (let block = i32[Global.freeLists + list]; block !== 0; block = i32[block + FreeBlock.next]) {
        blocks.push(block);
      }
    }
    return Int32Array.from(blocks).sort();
  }

  /** Merges neighbouring free blocks, and lowers the top over the last of them. */
  private sweep(): void {
    const { i32 } = this.arena;
    const blocks = this.freeBlocks();
    i32.fill(0, Global.freeListBits, Global.reachCounts);
    i32[Global.freeWords] = 0;
    i32[Global.freedSinceSweep] = 0;
    for (let index = 0; index < blocks.length; ) {
      const start = blocks[index];
      let end = start;
      while (index < blocks.length && blocks[index] === end) {
        end += i32[blocks[index++] + FreeBlock.granules] * GRANULE_WORDS;
      }
      if (end === i32[Global.heapTop]) i32[Global.heapTop] = start;
      else this.addFree(start, (end - start) / GRANULE_WORDS);
    }
  }
}
