// Finds an entity's location by its id. Ids are mostly consecutive, so they are filed in blocks of 32; a block is
// freed with its last entity, which keeps memory flat however many ids have come and gone.

import type { Arena } from './arena.js';
import { show } from './checks.js';
import { fail } from './errors.js';
import { Global } from './globals.js';
import type { Heap } from './heap.js';
import { KeyMap } from './key-map.js';
import type { Pager } from './pager.js';

const BLOCK_IDS = 32;
const MAP_BYTES_PER_BLOCK = 48;
/** The highest id that a caller may choose. The counter runs on from there, so it cannot run out. */
export const MAX_CHOSEN_ID = 2 ** 52;

function lowKey(id: number): number {
  return (id / BLOCK_IDS) | 0;
}

function highKey(id: number): number {
  return (id / (BLOCK_IDS * 2 ** 32)) | 0;
}

export class Directory {
  pager: Pager | undefined = undefined;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly blocks: KeyMap;

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
    this.blocks = new KeyMap(arena, heap, Global.directoryMap);
  }

  get nextId(): number {
    return this.arena.f64[Global.nextId / 2];
  }

  /** About what it takes up, with the entries of its map. */
  get bytes(): number {
    return this.blocks.size * (BLOCK_IDS * 4 + MAP_BYTES_PER_BLOCK);
  }

  /** The first of `count` ids that are about to be issued. The counter moves only with `retireId`. */
  offer(count: number): number {
    this.pager?.beforeIssuing(this.nextId + count);
    return this.nextId;
  }

  /** Makes sure that the counter never issues `id`. */
  retireId(id: number): void {
    if (id >= this.nextId) this.arena.f64[Global.nextId / 2] = id + 1;
  }

  /** The entity's location, or 0 for anything that is not a live id. */
  find(id: number): number {
    if (!Number.isSafeInteger(id) || id < 1) return 0;
    const block = this.blockOf(id);
    const location = block === 0 ? 0 : this.arena.i32[block + (id & (BLOCK_IDS - 1))];
    return location === 0 && this.pager !== undefined ? this.pager.locate(id) : location;
  }

  /** Like `find`, for a write. */
  require(id: number): number {
    return this.find(id) || fail('NO_SUCH_ENTITY', `there is no entity ${show(id)}`);
  }

  checkChosen(id: unknown): number {
    const max = Math.max(MAX_CHOSEN_ID, this.nextId - 1);
    if (typeof id === 'number' && Number.isInteger(id) && id >= 1 && id <= max) return id;
    return fail('INVALID_ID', `an id is a whole number from 1 to 2^52, got ${show(id)}`);
  }

  /** The address of the word for this id's location, allocating it if need be. Throws OUT_OF_MEMORY. */
  prepare(id: number): number {
    let block = this.blockOf(id);
    if (block === 0) {
      this.blocks.reserve(1);
      block = this.heap.allocateZeroed(BLOCK_IDS);
      this.blocks.set(lowKey(id), highKey(id), 0, block);
    }
    return block + (id & (BLOCK_IDS - 1));
  }

  /** `prepare`, given the word of the id before. */
  prepareNext(id: number, previousWord: number): number {
    return (id & (BLOCK_IDS - 1)) === 0 ? this.prepare(id) : previousWord + 1;
  }

  /** For an id that is live or prepared. */
  set(id: number, location: number): void {
    this.arena.i32[this.blockOf(id) + (id & (BLOCK_IDS - 1))] = location;
  }

  /** Also undoes `prepare`. */
  remove(id: number): void {
    const { i32 } = this.arena;
    const block = this.blockOf(id);
    if (block === 0) return;
    const index = id & (BLOCK_IDS - 1);
    i32[block + index] = 0;
    for (let step = 1; step < BLOCK_IDS; step++) if (i32[block + ((index + step) & (BLOCK_IDS - 1))] !== 0) return;
    this.blocks.delete(lowKey(id), highKey(id), 0);
    this.heap.free(block, BLOCK_IDS);
  }

  shrink(): void {
    this.blocks.shrink();
  }

  clear(): void {
    this.blocks.forEach((_low, _high, _unused, block) => {
      this.heap.free(block, BLOCK_IDS);
    });
    this.blocks.release();
  }

  /** Counts by scanning, for `validate`. */
  countIds(): number {
    let count = 0;
    this.blocks.forEach((_low, _high, _unused, block) => {
      for (let index = 0; index < BLOCK_IDS; index++) if (this.arena.i32[block + index] !== 0) count++;
    });
    return count;
  }

  private blockOf(id: number): number {
    return this.blocks.get(lowKey(id), highKey(id), 0);
  }
}
