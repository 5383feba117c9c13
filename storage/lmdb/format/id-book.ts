// The saved id directory: the region of each saved entity, in blocks of consecutive ids. Oversized entities are always
// resident, so they are not in it. Dropping a space leaves the entries of its cold entities, which count for nothing.

import { fail } from '../../base/errors.js';
import { MAIN_SPACE_ID } from '../../space/space.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Head } from './head.js';
import { BLOCK_IDS, blockOf, IdChanges, NOWHERE, UNCHANGED } from './id-changes.js';
import type { SavedSpaces } from './saved-spaces.js';

export const ID_PREFIX = 'ids/';

/** In bytes. A block's entries ascend by slot, and one byte of flags follows them. */
const enum Entry {
  slot = 0,
  x = 2,
  y = 6,
  bytes = 10,
  /** Only in a block with the flag `HAS_SPACES`. */
  space = 10,
  bytesWithSpace = 14,
}
/** The block was once found damaged, so an id that it lacks may exist. */
const INCOMPLETE = 1;
/** Some entry lies outside the main space. */
const HAS_SPACES = 2;

function refuse(block: number): never {
  return fail('CORRUPT', `the directory of ids ${block * BLOCK_IDS} to ${(block + 1) * BLOCK_IDS - 1} is damaged`);
}

export class IdBook {
  /** The region that `find` last found. */
  space = MAIN_SPACE_ID;
  x = 0;
  y = 0;
  /** Those since the last `takeChanges`. */
  changes = new IdChanges();
  private spareChanges = new IdChanges();
  private readonly records: Records;
  private readonly head: Head;
  private readonly spaces: SavedSpaces;
  private readonly bytes = new Bytes();
  private readonly rebuilt = new Bytes(BLOCK_IDS * Entry.bytesWithSpace + 1);
  /** The block in `bytes`, or -1. */
  private block = -1;
  private entryCount = 0;
  private entryBytes: number = Entry.bytes;
  private isDamaged = false;

  constructor(records: Records, head: Head, spaces: SavedSpaces) {
    this.records = records;
    this.head = head;
    this.spaces = spaces;
  }

  /** Whether the id had a region at the last `save`. */
  find(id: number): boolean {
    this.open(blockOf(id));
    const entry = this.entryOf(id - this.block * BLOCK_IDS);
    if (entry < 0) return this.isDamaged && refuse(this.block);
    return this.readEntry(entry);
  }

  /** They are valid until the next call, and must have been saved by then. */
  takeChanges(): IdChanges {
    [this.changes, this.spareChanges] = [this.spareChanges, this.changes];
    return this.spareChanges;
  }

  /** Rewrites the blocks that changed, one at each step. No id from `newFrom` up has been saved. It can be run again. */
  *save(changes: IdChanges, newFrom: number): Generator<void> {
    for (const [block, places] of changes.byBlock()) {
      this.open(block, newFrom);
      if (!this.patch(changes, places)) this.rebuild(changes, places);
      this.block = -1;
      yield;
    }
    changes.clear();
  }

  forget(): void {
    this.block = -1;
    this.changes.clear();
  }

  /** Yields after each block. */
  *visitAll(visit: (id: number, space: number, x: number, y: number) => void): Generator<void> {
    for (const key of this.records.keys(ID_PREFIX)) {
      const block = Number(key.slice(ID_PREFIX.length));
      this.open(block);
      if (this.isDamaged) refuse(block);
      const { view } = this.bytes;
      for (let entry = 0; entry < this.entryCount * this.entryBytes; entry += this.entryBytes) {
        const id = block * BLOCK_IDS + view.getUint16(entry + Entry.slot, true);
        if (this.readEntry(entry)) visit(id, this.space, this.x, this.y);
      }
      yield;
    }
  }

  private open(block: number, newFrom = this.head.nextId): void {
    const { bytes } = this;
    if (block === this.block) return;
    const lookup = block * BLOCK_IDS < newFrom ? this.records.search(ID_PREFIX + block, bytes) : 'absent';
    const flags = lookup === 'found' ? bytes.u8[bytes.length - 1] : 0;
    this.entryBytes = flags & HAS_SPACES ? Entry.bytesWithSpace : Entry.bytes;
    this.entryCount = lookup === 'found' ? (bytes.length - 1) / this.entryBytes : 0;
    this.isDamaged = (flags & INCOMPLETE) !== 0 || lookup === 'damaged';
    this.block = block;
  }

  /** Sets `space`, `x` and `y` from an entry of the open block. False if its space has been dropped. */
  private readEntry(entry: number): boolean {
    const { view } = this.bytes;
    this.space = this.entryBytes === Entry.bytes ? MAIN_SPACE_ID : view.getInt32(entry + Entry.space, true);
    this.x = view.getInt32(entry + Entry.x, true);
    this.y = view.getInt32(entry + Entry.y, true);
    return this.spaces.has(this.space);
  }

  /** Where a slot's entry lies in the open block, or -1. */
  private entryOf(slot: number): number {
    const { view } = this.bytes;
    // An entry's index is below its slot by at most the number of vacant slots.
    let start = Math.max(slot - (BLOCK_IDS - this.entryCount), 0);
    for (let end = Math.min(slot + 1, this.entryCount); start < end; ) {
      const middle = (start + end) >> 1;
      const found = view.getUint16(middle * this.entryBytes + Entry.slot, true);
      if (found === slot) return middle * this.entryBytes;
      if (found < slot) start = middle + 1;
      else end = middle;
    }
    return -1;
  }

  /** Updates the open block's entries in place. False if an entry would have to be added, removed or widened. */
  private patch({ spaces, xs, ys }: IdChanges, places: Int32Array): boolean {
    const { view } = this.bytes;
    let differs = false;
    for (let slot = 0; slot < BLOCK_IDS; slot++) {
      const place = places[slot];
      if (place === UNCHANGED) continue;
      const entry = this.entryOf(slot);
      if (entry < 0 && place === NOWHERE) continue;
      if (entry < 0 || place === NOWHERE) return false;
      this.readEntry(entry);
      if (spaces[place] !== this.space && this.entryBytes === Entry.bytes) return false;
      differs ||= spaces[place] !== this.space || xs[place] !== this.x || ys[place] !== this.y;
      writeEntry(view, entry, this.entryBytes, slot, spaces[place], xs[place], ys[place]);
    }
    if (differs) this.records.put(ID_PREFIX + this.block, this.bytes.content);
    return true;
  }

  /** A damaged block must not stop checkpoints, so it starts anew, marked as incomplete. */
  private rebuild({ spaces, xs, ys }: IdChanges, places: Int32Array): void {
    const old = this.bytes.view;
    const oldEnd = this.entryCount * this.entryBytes;
    const { view, u8 } = this.rebuilt;
    const hasSpaces = this.entryBytes !== Entry.bytes || places.some((place) => spaces[place] !== MAIN_SPACE_ID);
    const width = hasSpaces ? Entry.bytesWithSpace : Entry.bytes;
    let end = 0;
    for (let slot = 0, entry = 0; slot < BLOCK_IDS; slot++) {
      const place = places[slot];
      const wasSaved = entry < oldEnd && old.getUint16(entry + Entry.slot, true) === slot;
      if (place > NOWHERE) end = writeEntry(view, end, width, slot, spaces[place], xs[place], ys[place]);
      else if (place === UNCHANGED && wasSaved && this.readEntry(entry))
        end = writeEntry(view, end, width, slot, this.space, this.x, this.y);
      if (wasSaved) entry += this.entryBytes;
    }
    u8[end] = (this.isDamaged ? INCOMPLETE : 0) | (hasSpaces ? HAS_SPACES : 0);
    if (end === 0 && !this.isDamaged) this.records.remove(ID_PREFIX + this.block);
    else this.records.put(ID_PREFIX + this.block, u8.subarray(0, end + 1));
  }
}

/** Returns where the next entry starts. */
function writeEntry(
  view: DataView,
  entry: number,
  width: number,
  slot: number,
  space: number,
  x: number,
  y: number,
): number {
  view.setUint16(entry + Entry.slot, slot, true);
  view.setInt32(entry + Entry.x, x, true);
  view.setInt32(entry + Entry.y, y, true);
  if (width === Entry.bytesWithSpace) view.setInt32(entry + Entry.space, space, true);
  return entry + width;
}
