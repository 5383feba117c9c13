// The saved id directory: the region of each saved entity, in blocks of consecutive ids. Oversized entities are always
// resident, so they are not in it.

import { fail } from '../../base/errors.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Head } from './head.js';
import { BLOCK_IDS, blockOf, IdChanges, NOWHERE, UNCHANGED } from './id-changes.js';

export const ID_PREFIX = 'ids/';

/** In bytes. A block's entries ascend by slot, and one byte of flags follows them. */
const enum Entry {
  slot = 0,
  x = 2,
  y = 6,
  bytes = 10,
}
/** The block was once found damaged, so an id that it lacks may exist. */
const INCOMPLETE = 1;

function refuse(block: number): never {
  return fail('CORRUPT', `the directory of ids ${block * BLOCK_IDS} to ${(block + 1) * BLOCK_IDS - 1} is damaged`);
}

export class IdBook {
  /** The region that `find` last found. */
  x = 0;
  y = 0;
  readonly changes = new IdChanges();
  private readonly records: Records;
  private readonly head: Head;
  private readonly bytes = new Bytes();
  private readonly rebuilt = new Bytes(BLOCK_IDS * Entry.bytes + 1);
  /** The block in `bytes`, or -1. */
  private block = -1;
  private entryCount = 0;
  private isDamaged = false;

  constructor(records: Records, head: Head) {
    this.records = records;
    this.head = head;
  }

  /** Whether the id had a region at the last `save`. */
  find(id: number): boolean {
    this.open(blockOf(id));
    const entry = this.entryOf(id - this.block * BLOCK_IDS);
    if (entry < 0) return this.isDamaged && refuse(this.block);
    this.x = this.bytes.view.getInt32(entry + Entry.x, true);
    this.y = this.bytes.view.getInt32(entry + Entry.y, true);
    return true;
  }

  /** Rewrites the blocks that `changes` affects. */
  save(): void {
    this.changes.forEachBlock((block, places) => {
      this.open(block);
      if (!this.patch(places)) this.rebuild(places);
      this.block = -1;
    });
    this.forget();
  }

  forget(): void {
    this.block = -1;
    this.changes.clear();
  }

  /** Yields after each block. */
  *visitAll(visit: (id: number, x: number, y: number) => void): Generator<void> {
    for (const key of this.records.keys(ID_PREFIX)) {
      const block = Number(key.slice(ID_PREFIX.length));
      this.open(block);
      if (this.isDamaged) refuse(block);
      const { view } = this.bytes;
      for (let entry = 0; entry < this.entryCount * Entry.bytes; entry += Entry.bytes) {
        const id = block * BLOCK_IDS + view.getUint16(entry + Entry.slot, true);
        visit(id, view.getInt32(entry + Entry.x, true), view.getInt32(entry + Entry.y, true));
      }
      yield;
    }
  }

  private open(block: number): void {
    const { bytes } = this;
    if (block === this.block) return;
    const lookup = block * BLOCK_IDS < this.head.nextId ? this.records.search(ID_PREFIX + block, bytes) : 'absent';
    this.entryCount = lookup === 'found' ? (bytes.length - 1) / Entry.bytes : 0;
    this.isDamaged = lookup === 'found' ? bytes.u8[bytes.length - 1] === INCOMPLETE : lookup === 'damaged';
    this.block = block;
  }

  /** Where a slot's entry lies in the open block, or -1. */
  private entryOf(slot: number): number {
    const { view } = this.bytes;
    // An entry's index is below its slot by at most the number of vacant slots.
    let start = Math.max(slot - (BLOCK_IDS - this.entryCount), 0);
    for (let end = Math.min(slot + 1, this.entryCount); start < end; ) {
      const middle = (start + end) >> 1;
      const found = view.getUint16(middle * Entry.bytes + Entry.slot, true);
      if (found === slot) return middle * Entry.bytes;
      if (found < slot) start = middle + 1;
      else end = middle;
    }
    return -1;
  }

  /** Updates the open block's entries in place. False if an entry would have to be added or removed. */
  private patch(places: Int32Array): boolean {
    const { view } = this.bytes;
    const { xs, ys } = this.changes;
    let differs = false;
    for (let slot = 0; slot < BLOCK_IDS; slot++) {
      const place = places[slot];
      if (place === UNCHANGED) continue;
      const entry = this.entryOf(slot);
      if (entry < 0 && place === NOWHERE) continue;
      if (entry < 0 || place === NOWHERE) return false;
      differs ||=
        xs[place] !== view.getInt32(entry + Entry.x, true) || ys[place] !== view.getInt32(entry + Entry.y, true);
      writeEntry(view, entry, slot, xs[place], ys[place]);
    }
    if (differs) this.records.put(ID_PREFIX + this.block, this.bytes.content);
    return true;
  }

  /** A damaged block must not stop checkpoints, so it starts anew, marked as incomplete. */
  private rebuild(places: Int32Array): void {
    const { xs, ys } = this.changes;
    const old = this.bytes.view;
    const oldEnd = this.entryCount * Entry.bytes;
    const { view, u8 } = this.rebuilt;
    let end = 0;
    for (let slot = 0, entry = 0; slot < BLOCK_IDS; slot++) {
      const place = places[slot];
      const wasSaved = entry < oldEnd && old.getUint16(entry + Entry.slot, true) === slot;
      if (place > NOWHERE) end = writeEntry(view, end, slot, xs[place], ys[place]);
      else if (place === UNCHANGED && wasSaved)
        end = writeEntry(view, end, slot, old.getInt32(entry + Entry.x, true), old.getInt32(entry + Entry.y, true));
      if (wasSaved) entry += Entry.bytes;
    }
    u8[end] = this.isDamaged ? INCOMPLETE : 0;
    if (end === 0 && !this.isDamaged) this.records.remove(ID_PREFIX + this.block);
    else this.records.put(ID_PREFIX + this.block, u8.subarray(0, end + 1));
  }
}

/** Returns where the next entry starts. */
function writeEntry(view: DataView, entry: number, slot: number, x: number, y: number): number {
  view.setUint16(entry + Entry.slot, slot, true);
  view.setInt32(entry + Entry.x, x, true);
  view.setInt32(entry + Entry.y, y, true);
  return entry + Entry.bytes;
}
