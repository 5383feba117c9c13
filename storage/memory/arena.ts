// One shared WebAssembly memory that holds a whole world, with the views and kernels that read it.
// Growing replaces the views, so code that allocates reads them from the arena again afterwards.

import { instantiateKernels, type Kernels } from '../kernels/kernels.js';
import { Limit } from '../layout/clusters.js';
import { Section } from '../layout/globals.js';
import { Scratch } from '../layout/scratch.js';
import { createMemory, MEMORY_PAGE_BYTES, promptCollection } from './system-memory.js';

export const MAX_BYTES = 2 ** 32;
export const MIN_BYTES = 3 * MEMORY_PAGE_BYTES;
/** One `grow` can cost a millisecond, so each adds this share of the memory. */
const GROWTH = 1 / 16;
/** f32 geometry is rounded to a step of at most this share of `cellSize`. */
const LATTICE_CELLS = 2 ** -20;

/** How far undoing a transaction may grow a world as a last resort, if its `Reserve` has fallen short. */
function undoLimitOf(maxBytes: number): number {
  return Math.min(maxBytes * 1.25 + 2 ** 20, MAX_BYTES);
}

export class Arena {
  readonly cellSize: number;
  readonly cellsPerUnit: number;
  readonly latticeStep: number;
  readonly maxBytes: number;
  /** @internal Its type is not in the libraries of a plain Node project. */
  readonly memory: WebAssembly.Memory;
  readonly kernels: Kernels;
  /** This thread's scratch area. Views stay valid as the memory grows. */
  scratchI32!: Int32Array;
  scratchF64!: Float64Array;
  /** The bits of the values that `copyLaneValues` leaves in `Scratch.ids`. */
  copiedBits!: BigInt64Array;
  /** Whether it has `Scratch.lentIds`. */
  lendsIds = true;
  /** The `ScanRow`s in it. */
  scanRows!: Int32Array;
  /** The geometry columns of the body that is being written. */
  body!: Float64Array;
  i32!: Int32Array;
  f32!: Float32Array;
  f64!: Float64Array;
  u16!: Uint16Array;
  u8!: Uint8Array;
  /** The heap may not grow into this much of `maxBytes`. See `Reserve`. */
  heldBackBytes = 0;
  /** Called by `release`, so that whoever keeps a view of the memory drops it. */
  readonly onRelease = new Set<(refuse: () => never) => void>();

  /** Making a typed array costs as much as a small query, so those that `scratchIds` and `lentIds` return are kept. */
  private idViews: (Float64Array | undefined)[] = [];
  private scratchAddress = 0;
  private limitBytes: number;
  private mayRaiseLimit = false;

  /** @internal A worker passes the owner's memory. */
  constructor(cellSize: number, maxBytes: number, memory = createMemory(maxBytes, undoLimitOf(maxBytes))) {
    this.cellSize = cellSize;
    this.cellsPerUnit = 1 / cellSize;
    this.latticeStep = powerOfTwoUpTo(cellSize) * LATTICE_CELLS;
    this.maxBytes = this.limitBytes = maxBytes;
    this.memory = memory;
    this.kernels = instantiateKernels(this.memory);
    this.kernels.makeShuffles();
    this.refreshViews();
    this.useScratch(Section.scratch);
  }

  /** Each thread that reads the memory needs a scratch area of its own. */
  useScratch(address: number): void {
    if (address === this.scratchAddress) return;
    const { buffer } = this.memory;
    this.scratchAddress = address;
    this.lendsIds = address < Section.workspace || address >= Section.heap;
    this.idViews = [];
    this.kernels.attach(address, this.cellSize, this.latticeStep);
    const words = this.lendsIds ? Scratch.words : Scratch.shortWords;
    this.scratchI32 = new Int32Array(buffer, address * 4, words);
    this.scratchF64 = new Float64Array(buffer, address * 4, words / 2);
    this.scanRows = this.scratchI32.subarray(Scratch.rows, Scratch.planes);
    this.copiedBits = new BigInt64Array(buffer, (address + Scratch.ids) * 4, Limit.lanes);
    this.body = this.scratchF64.subarray(Scratch.body / 2, Scratch.body / 2 + Limit.geometryColumns);
  }

  /** The first `count` of `Scratch.ids`. */
  scratchIds(count: number): Float64Array {
    return this.idViews[count] ?? this.addIdView(count, Scratch.ids, count);
  }

  /** The first `count` of `Scratch.lentIds`. */
  lentIds(count: number): Float64Array {
    const index = Limit.scratchIds + 1 + count;
    return this.idViews[index] ?? this.addIdView(index, Scratch.lentIds, count);
  }

  /** Makes the memory at least this long. False if `maxBytes` or the system forbids it. */
  growTo(words: number): boolean {
    if (words * 4 + this.heldBackBytes > this.limitBytes) return false;
    if (words <= this.i32.length) return true;
    const bytes = Math.min(Math.max(words * 4, this.u8.length * (1 + GROWTH)), this.limitBytes);
    try {
      this.memory.grow(Math.ceil((bytes - this.u8.length) / MEMORY_PAGE_BYTES));
    } catch {
      return false;
    }
    this.refreshViews();
    return true;
  }

  /** Runs work that must not fail, such as an undo. Meanwhile `raiseLimit` succeeds. */
  pastLimit(work: () => void): void {
    this.mayRaiseLimit = true;
    try {
      work();
    } finally {
      this.mayRaiseLimit = false;
      this.limitBytes = this.maxBytes;
    }
  }

  /** The heap's last resort: it lets the memory grow a little past `maxBytes`. False outside `pastLimit`. */
  raiseLimit(): boolean {
    if (this.mayRaiseLimit) this.limitBytes = undoLimitOf(this.maxBytes);
    return this.mayRaiseLimit;
  }

  /** Refreshes the views after another thread has grown the memory. */
  catchUp(byteLength: number): void {
    if (this.u8.length >= byteLength) return;
    // V8 tells other threads of growth when it next interrupts them; growing by nothing asks at once.
    this.memory.grow(0);
    this.refreshViews();
  }

  /**
   * Replaces the memory, its views and the kernels with an object that calls `refuse` at any use, so that the hot
   * paths need no check of their own. Returns what it took away, which `Object.assign` can put back.
   */
  withhold(refuse: () => never): Partial<Arena> {
    const standIn = new Proxy({}, { get: refuse, set: refuse });
    const parts = Object.entries(this).filter(
      ([, part]) => ArrayBuffer.isView(part) || part === this.kernels || part === this.memory,
    );
    for (const [name] of parts) Reflect.set(this, name, standIn);
    return Object.fromEntries(parts);
  }

  /** Gives up the memory for good. */
  release(refuse: () => never): void {
    const { length } = this.u8;
    for (const dropViews of this.onRelease) dropViews(refuse);
    this.onRelease.clear();
    this.idViews = [];
    this.withhold(refuse);
    promptCollection(length);
  }

  private addIdView(index: number, offset: number, count: number): Float64Array {
    const view = this.scratchF64.subarray(offset / 2, offset / 2 + count);
    while (this.idViews.length <= index) this.idViews.push(undefined);
    this.idViews[index] = view;
    return view;
  }

  private refreshViews(): void {
    const { buffer } = this.memory;
    this.i32 = new Int32Array(buffer);
    this.f32 = new Float32Array(buffer);
    this.f64 = new Float64Array(buffer);
    this.u16 = new Uint16Array(buffer);
    this.u8 = new Uint8Array(buffer);
  }
}

function powerOfTwoUpTo(value: number): number {
  const power = 2 ** Math.round(Math.log2(value));
  return power > value ? power / 2 : power;
}
