// The encoder's own WebAssembly memory, which holds its tracks and rosters, and the kernels that work on it.
//
// It is apart from the arena because a worker may not write there, and because a snapshot must not take it back.

import { NO_WORDS } from '../../../storage/base/arrays.js';
import { HinterlandError } from '../../../storage/base/errors.js';
import { compile } from '../../../storage/kernels/kernels.js';
import type { Arena } from '../../../storage/memory/arena.js';
import { createMemory, MEMORY_PAGE_BYTES, promptCollection } from '../../../storage/memory/system-memory.js';
import { bridgeBase64, kernelsBase64 } from './binary.js';
import { Desk } from './layout.js';

/** Each is documented where it is written, in `assembly/`. */
interface PacketKernels {
  copyWords(source: number, target: number, count: number): void;
  findEntry(entries: number, length: number, track: number): number;
  findReference(
    plan: number,
    entries: number,
    sent: number,
    from: number,
    length: number,
    mayConceal: number,
    masksBit: number,
    time: number,
  ): number;
  refresh(plan: number, shadow: number, low: number, high: number, columnCount: number, stamp: number): void;
  findShared(plan: number, entries: number, from: number, length: number, synced: number): number;
  writeShared(
    plan: number,
    entries: number,
    from: number,
    length: number,
    synced: number,
    target: number,
    start: number,
  ): number;
  findDue(plan: number, moves: number, wasPassedOver: number): number;
  sendMoves(plan: number, baselines: number, moves: number, count: number, target: number, start: number): void;
  rankMoves(plan: number, first: number, end: number, step: number): void;
  sortRanks(): void;
  isReserved(move: number): number;
  tryToReserve(move: number, room: number): number;
  reserveOthers(moveCount: number, room: number, target: number): number;
  keepReserved(start: number, end: number): number;
  /** From the arena to this memory, in bytes. */
  copy(source: number, target: number, length: number): void;
}

const LINE_WORDS = 16;
const GROWTH = 1.25;
/** It may grow to this many times the world's `maxBytes`, within these bounds. */
const LIMIT = { share: 4, leastBytes: 2 ** 28, mostBytes: 2 ** 32 };

/** Blocks are whole cache lines, in four sizes for each doubling, so that a freed one soon fits another request. */
function roundUp(words: number): number {
  const unit = Math.max(2 ** (29 - Math.clz32(words)), LINE_WORDS);
  return Math.ceil(words / unit) * unit;
}

export class PacketMemory {
  /** Allocating may replace them. The old ones stay valid for the old addresses. */
  i32 = NO_WORDS as Int32Array;
  f32: Float32Array = new Float32Array(0);
  f64: Float64Array = new Float64Array(0);
  kernels: PacketKernels;
  /** Whether the world has been disposed of. */
  isReleased = false;
  private memory: WebAssembly.Memory;
  private top = roundUp(Desk.words);
  /** By size. */
  private readonly freeBlocks = new Map<number, number[]>();

  constructor(arena: Arena) {
    const limit = Math.min(Math.max(arena.maxBytes * LIMIT.share, LIMIT.leastBytes), LIMIT.mostBytes);
    this.memory = createMemory(MEMORY_PAGE_BYTES, limit, 'cannot encode packets');
    const { exports } = new WebAssembly.Instance(compile(kernelsBase64), { env: { memory: this.memory } });
    const bridge = new WebAssembly.Instance(compile(bridgeBase64), { env: { memory: arena.memory }, bridge: exports });
    this.kernels = { ...exports, ...bridge.exports } as unknown as PacketKernels;
    this.refreshViews();
    arena.onRelease.add(() => {
      promptCollection(this.i32.byteLength);
      Object.assign(this, {
        isReleased: true,
        i32: NO_WORDS,
        f32: undefined,
        f64: undefined,
        kernels: undefined,
        memory: undefined,
      });
    });
  }

  /** Returns a block of zeros. */
  allocate(words: number): number {
    const size = roundUp(words);
    const reused = this.freeBlocks.get(size)?.pop();
    if (reused !== undefined) {
      this.i32.fill(0, reused, reused + size);
      return reused;
    }
    if (this.top + size > this.i32.length) this.growTo(this.top + size);
    this.top += size;
    return (this.top - size) | 0;
  }

  free(address: number, words: number): void {
    if (address === 0) return;
    const blocks = this.freeBlocks.get(roundUp(words)) ?? [];
    blocks.push(address);
    this.freeBlocks.set(roundUp(words), blocks);
  }

  private growTo(words: number): void {
    const pagesUpTo = (end: number): number => Math.ceil(((end - this.i32.length) * 4) / MEMORY_PAGE_BYTES);
    try {
      this.memory.grow(pagesUpTo(Math.max(words, Math.min(this.i32.length * GROWTH, words + 2 ** 22))));
    } catch (cause) {
      throw new HinterlandError('OUT_OF_MEMORY', 'cannot encode packets: observers see too much in all', { cause });
    }
    this.refreshViews();
  }

  private refreshViews(): void {
    this.i32 = new Int32Array(this.memory.buffer);
    this.f32 = new Float32Array(this.memory.buffer);
    this.f64 = new Float64Array(this.memory.buffer);
  }
}

/** A block for temporary values, which grows when it must. */
export class Room {
  address = 0;
  private words = 0;
  private readonly memory: PacketMemory;

  constructor(memory: PacketMemory) {
    this.memory = memory;
  }

  /** Returns its address. The first `keptWords` stay as they are. */
  reserve(words: number, keptWords = 0): number {
    if (words <= this.words) return this.address;
    const address = this.memory.allocate(words * 2);
    this.memory.kernels.copyWords(this.address, address, keptWords);
    this.memory.free(this.address, this.words);
    this.address = address;
    this.words = words * 2;
    return address;
  }
}
