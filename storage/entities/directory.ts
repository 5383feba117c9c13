// Finds an entity's location by its id. Ids are mostly consecutive, so they are filed in blocks of 32; a block is
// freed with its last entity, which keeps memory flat however many ids have come and gone.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { outOfLine } from '../base/out-of-line.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';
import type { Clock } from './clock.js';
import { cachedBlock, DirectoryCache, forgetAlive, Ids, knownEntry, learnAlive } from './directory-cache.js';

/** About what one block adds to the map and the cache. */
const MAP_BYTES_PER_BLOCK = 72;
/** A cache with this many buckets for each block is made smaller, unless it is small already. */
const SPARSE_BUCKETS = 16;
const KEPT_BUCKETS = 256;
/** A location that marks an id as taken during a bulk write. No real location has this value. */
export const PLACEHOLDER = 1;

function isId(id: number): boolean {
  return Number.isSafeInteger(id) && id >= 1;
}

function lowKey(id: number): number {
  return (id / Ids.inBlock) | 0;
}

function highKey(id: number): number {
  return (id / (Ids.inBlock * 2 ** 32)) | 0;
}

export class Directory {
  /** In a persistent world: loads an entity that the directory lacks, and returns its location, or 0. */
  loadCold: ((id: number) => number) | undefined = undefined;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly clock: Clock;
  private readonly blocks: KeyMap;
  private readonly cache: DirectoryCache;

  constructor(arena: Arena, heap: Heap, clock: Clock) {
    this.arena = arena;
    this.heap = heap;
    this.clock = clock;
    this.blocks = new KeyMap(arena, heap, Global.directoryMap);
    this.cache = new DirectoryCache(arena, heap);
  }

  /** About how much memory it takes, with its map and cache. */
  get bytes(): number {
    return this.blocks.size * (Ids.inBlock * 4 + MAP_BYTES_PER_BLOCK);
  }

  /** The entity's location, or 0 for anything that is not a live id. */
  find(id: number): number {
    return this.findResident(id) || (this.loadCold !== undefined && isId(id) ? this.loadCold(id) : 0);
  }

  /** `find`, with 0 for an entity that is only on disk. */
  findResident(id: number): number {
    this.clock.flushWrites();
    const entry = this.entryOf(id);
    return this.arena.i32[entry];
  }

  /**
   * The address of the word with an entity's location, or 0 if it is not in memory. It does not flush deferred moves.
   */
  liveEntry(id: number): number {
    const entry = this.entryOf(id);
    return this.arena.i32[entry] === 0 ? 0 : entry;
  }

  /** `liveEntry` for a writer that does not need the location yet. That mostly saves a cache miss. */
  entryToWrite(id: number): number {
    return knownEntry(this.arena.i32, id) || this.confirmAlive(id) | 0;
  }

  /** The address of the word for an id's location, or 0 if its block does not exist. Word 0 is always 0. */
  entryOf(id: number): number {
    const block = this.blockOf(id);
    return block === 0 ? 0 : (block + (id & Ids.lastInBlock)) | 0;
  }

  /** Like `find`, but it throws NO_SUCH_ENTITY in place of returning 0. */
  require(id: number): number {
    return this.find(id) || fail('NO_SUCH_ENTITY', `there is no entity ${show(id)}`);
  }

  /** `liveEntry` for a write that has begun. It loads a cold entity. */
  requireEntry(id: number): number {
    const entry = this.entryToWrite(id);
    if (entry !== 0) return entry;
    this.require(id);
    return this.liveEntry(id);
  }

  /** The address of the word for this id's location, allocating it if need be. Throws OUT_OF_MEMORY. */
  prepare(id: number): number {
    let block = this.blockOf(id);
    if (block === 0) {
      this.blocks.reserve(1);
      if (this.blocks.size >= this.cache.buckets) this.renewCache(this.blocks.size + 1);
      block = this.heap.allocateZeroed(Ids.inBlock);
      this.blocks.set(lowKey(id), highKey(id), 0, block);
      this.cache.add(id, block);
    }
    return block + (id & Ids.lastInBlock);
  }

  /** For an id that is live or prepared. */
  set(id: number, location: number): void {
    this.arena.i32[this.blockOf(id) + (id & Ids.lastInBlock)] = location;
  }

  /** Also undoes `prepare`. */
  remove(id: number): void {
    const { i32 } = this.arena;
    const block = this.blockOf(id);
    if (block === 0) return;
    const index = id & Ids.lastInBlock;
    i32[block + index] = 0;
    forgetAlive(i32, id);
    for (let step = 1; step < Ids.inBlock; step++) if (i32[block + ((index + step) & Ids.lastInBlock)] !== 0) return;
    this.cache.remove(id);
    this.blocks.delete(lowKey(id), highKey(id), 0);
    this.heap.free(block, Ids.inBlock);
  }

  shrink(): void {
    this.blocks.shrink();
    if (this.cache.buckets > Math.max(this.blocks.size * SPARSE_BUCKETS, KEPT_BUCKETS))
      this.renewCache(this.blocks.size * 2);
  }

  clear(): void {
    this.blocks.forEach((_low, _high, _unused, block) => {
      this.heap.free(block, Ids.inBlock);
    });
    this.blocks.release();
    this.cache.release();
  }

  /** Counts by scanning, for `validate`. */
  countIds(): number {
    let count = 0;
    this.blocks.forEach((_low, _high, _unused, block) => {
      for (let index = 0; index < Ids.inBlock; index++) if (this.arena.i32[block + index] !== 0) count++;
    });
    return count;
  }

  private blockOf(id: number): number {
    return cachedBlock(this.arena.i32, id) || this.searchMap(id) | 0;
  }

  private readonly searchMap = outOfLine((id: number): number =>
    isId(id) ? this.blocks.get(lowKey(id), highKey(id), 0) : 0,
  );

  private readonly confirmAlive = outOfLine((id: number): number => {
    const entry = this.liveEntry(id);
    if (entry !== 0) learnAlive(this.arena.i32, id);
    return entry;
  });

  private renewCache(blockCount: number): void {
    this.cache.renew(blockCount);
    this.blocks.forEach((low, high, _unused, block) => {
      if (high === 0) this.cache.add((low >>> 0) * Ids.inBlock, block);
    });
  }
}
