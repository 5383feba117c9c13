// A shortcut past the directory's hash map, for ids below 2^31. A block can be in one bucket only, which consecutive
// blocks never share, so a lookup is one probe in a table half the map's size.

import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';

/** The directory files ids in blocks. */
export const enum Ids {
  blockBits = 5,
  inBlock = 1 << blockBits,
  lastInBlock = inBlock - 1,
}

const MIN_BUCKETS = 8;

const enum Bucket {
  /** The block's last id, which is never 0. */
  lastId = 0,
  block = 1,
  /**
   * A bit for each id that was found alive and has not been removed since. It is `1 << id`, since a shift wraps at 32.
   * The block itself is seldom in the processor's cache.
   */
  knownAlive = 2,
  wordBits = 2,
}

function bucketFor(i32: Int32Array, id: number): number {
  return (
    (i32[Global.directoryCache] + (((id >> Ids.blockBits) & i32[Global.directoryCacheMask]) << Bucket.wordBits)) | 0
  );
}

/** The bucket with an id's block, or 0 if only the map can tell. With no table, this reads word 0, which is always 0. */
function bucketHolding(i32: Int32Array, id: number): number {
  if (typeof id !== 'number' || (id | 0) !== id) return 0;
  const bucket = bucketFor(i32, id);
  return i32[bucket + Bucket.lastId] === (id | Ids.lastInBlock) ? bucket : 0;
}

/** The block that holds an id, or 0. */
export function cachedBlock(i32: Int32Array, id: number): number {
  const bucket = bucketHolding(i32, id);
  return bucket === 0 ? 0 : i32[(bucket + Bucket.block) | 0];
}

/** The address of an id's word if it is known to be alive, or else 0. It does not read the block. */
export function knownEntry(i32: Int32Array, id: number): number {
  const bucket = bucketHolding(i32, id);
  if (bucket === 0 || (i32[(bucket + Bucket.knownAlive) | 0] & (1 << id)) === 0) return 0;
  return (i32[(bucket + Bucket.block) | 0] + (id & Ids.lastInBlock)) | 0;
}

/** Notes all the live ids of an id's block, since its neighbours are likely to be written too. */
export function learnAlive(i32: Int32Array, id: number): void {
  const bucket = bucketHolding(i32, id);
  if (bucket === 0) return;
  const block = i32[bucket + Bucket.block];
  let alive = 0;
  for (let index = 0; index < Ids.inBlock; index++) alive |= +(i32[(block + index) | 0] !== 0) << index;
  i32[bucket + Bucket.knownAlive] = alive;
}

export function forgetAlive(i32: Int32Array, id: number): void {
  const bucket = bucketHolding(i32, id);
  if (bucket !== 0) i32[bucket + Bucket.knownAlive] &= ~(1 << id);
}

export class DirectoryCache {
  private readonly arena: Arena;
  private readonly heap: Heap;

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
  }

  get buckets(): number {
    const { i32 } = this.arena;
    return i32[Global.directoryCache] === 0 ? 0 : i32[Global.directoryCacheMask] + 1;
  }

  /** Displaces any other block in its bucket. */
  add(id: number, block: number): void {
    if ((id | 0) !== id) return;
    const { i32 } = this.arena;
    const bucket = bucketFor(i32, id);
    i32[bucket + Bucket.lastId] = id | Ids.lastInBlock;
    i32[bucket + Bucket.block] = block;
    i32[bucket + Bucket.knownAlive] = 0;
  }

  remove(id: number): void {
    const { i32 } = this.arena;
    if (cachedBlock(i32, id) !== 0) i32[bucketFor(i32, id) + Bucket.lastId] = 0;
  }

  /** Starts again, empty, with at least this many buckets. Throws OUT_OF_MEMORY before it changes anything. */
  renew(blockCount: number): void {
    const buckets = 2 ** (32 - Math.clz32(Math.max(blockCount, MIN_BUCKETS) - 1));
    const table = this.heap.allocateZeroed(buckets << Bucket.wordBits);
    this.release();
    this.arena.i32[Global.directoryCache] = table;
    this.arena.i32[Global.directoryCacheMask] = buckets - 1;
  }

  release(): void {
    const { i32 } = this.arena;
    if (this.buckets > 0) this.heap.free(i32[Global.directoryCache], this.buckets << Bucket.wordBits);
    i32[Global.directoryCache] = i32[Global.directoryCacheMask] = 0;
  }
}
