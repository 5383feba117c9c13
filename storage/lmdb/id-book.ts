// The saved id directory: the region of each saved entity, in blocks of consecutive ids. Oversized entities are always
// resident, so they are not in it.

import { fail } from '../errors.js';
import { Bytes } from './bytes.js';
import type { Head } from './head.js';
import type { Records } from './records.js';

export const ID_PREFIX = 'ids/';
/** A full block fills one 4 KiB page. */
const BLOCK_IDS = 400;
/** The place of an id that has no entry. */
export const NOWHERE = 0;
/** A power of two. */
const RECENT_BLOCKS = 4096;

/** In bytes. A block's entries ascend by slot, and one byte of flags follows them. */
const enum Entry {
  slot = 0,
  x = 2,
  y = 6,
  bytes = 10,
}
/** The block was once found damaged, so an id that it lacks may exist. */
const INCOMPLETE = 1;
/** No region has this x. */
const VACANT = 2 ** 31 - 1;

/** What has happened to a block since it was saved, in order. Each change is `place * BLOCK_IDS + slot`. */
interface Changes {
  readonly block: number;
  readonly list: number[];
}

function blockOf(id: number): number {
  return Math.floor(id / BLOCK_IDS);
}

function refuse(block: number): never {
  return fail('CORRUPT', `the directory of ids ${block * BLOCK_IDS} to ${(block + 1) * BLOCK_IDS - 1} is damaged`);
}

export class IdBook {
  /** The answer of `find`. */
  x = 0;
  y = 0;
  private readonly records: Records;
  private readonly head: Head;
  private readonly bytes = new Bytes();
  /** The block in `bytes`, or -1. */
  private block = -1;
  private entryCount = 0;
  private isDamaged = false;
  private readonly changes = new Map<number, Changes>();
  /** Spares most ids a look in `changes`. */
  private readonly recent = new Array<Changes | undefined>(RECENT_BLOCKS).fill(undefined);
  /** An x and a y for each place that a change names. */
  private places = [VACANT, VACANT];
  /** One block, with an x and a y for every slot. */
  private readonly slots = new Int32Array(BLOCK_IDS * 2);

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

  /** Names a region, until the next `save`. */
  addPlace(x: number, y: number): number {
    return this.places.push(x, y) / 2 - 1;
  }

  note(id: number, place: number): void {
    const block = blockOf(id);
    let changes = this.recent[block & (RECENT_BLOCKS - 1)];
    if (changes === undefined || changes.block !== block) {
      changes = this.changes.get(block) ?? { block, list: [] };
      this.changes.set(block, changes);
      this.recent[block & (RECENT_BLOCKS - 1)] = changes;
    }
    changes.list.push(place * BLOCK_IDS + ((id - block * BLOCK_IDS) | 0));
  }

  /** Rewrites each block that the noted changes alter. */
  save(): void {
    for (const { block, list } of this.changes.values()) {
      this.open(block);
      this.block = -1;
      const fits = list.every((change) => change >= BLOCK_IDS && this.entryOf(change % BLOCK_IDS) >= 0);
      if (!(fits ? this.patch(list) : this.rebuild(list))) continue;
      if (this.entryCount === 0 && !this.isDamaged) this.records.remove(ID_PREFIX + block);
      else this.records.put(ID_PREFIX + block, this.bytes.content);
    }
    this.forget();
  }

  forget(): void {
    this.block = -1;
    if (this.changes.size > 0) this.recent.fill(undefined);
    this.changes.clear();
    this.places = [VACANT, VACANT];
  }

  /** A block at each step. */
  *visitAll(visit: (id: number, x: number, y: number) => void): Generator<void> {
    for (const key of this.records.keys(ID_PREFIX)) {
      const block = Number(key.slice(ID_PREFIX.length));
      this.open(block);
      if (this.isDamaged) refuse(block);
      this.forEachEntry((slot, x, y) => visit(block * BLOCK_IDS + slot, x, y));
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
    // It lies before its slot by at most the number of vacant slots.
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

  private forEachEntry(visit: (slot: number, x: number, y: number) => void): void {
    const { view } = this.bytes;
    for (let at = 0; at < this.entryCount * Entry.bytes; at += Entry.bytes)
      visit(
        view.getUint16(at + Entry.slot, true),
        view.getInt32(at + Entry.x, true),
        view.getInt32(at + Entry.y, true),
      );
  }

  /** For changes that add and remove no entry. True if any differs. */
  private patch(changes: readonly number[]): boolean {
    const { view } = this.bytes;
    let differs = false;
    for (const change of changes) {
      const entry = this.entryOf(change % BLOCK_IDS);
      const place = ((change / BLOCK_IDS) | 0) * 2;
      const x = this.places[place];
      const y = this.places[place + 1];
      differs ||= x !== view.getInt32(entry + Entry.x, true) || y !== view.getInt32(entry + Entry.y, true);
      view.setInt32(entry + Entry.x, x, true);
      view.setInt32(entry + Entry.y, y, true);
    }
    return differs;
  }

  /** A damaged block must not stop checkpoints, so it starts anew, marked as incomplete. */
  private rebuild(changes: readonly number[]): boolean {
    const { slots, places, bytes } = this;
    const set = (slot: number, x: number, y: number): void => {
      slots[slot * 2] = x;
      slots[slot * 2 + 1] = y;
    };
    slots.fill(VACANT);
    this.forEachEntry(set);
    for (const change of changes) {
      const place = ((change / BLOCK_IDS) | 0) * 2;
      set(change % BLOCK_IDS, places[place], places[place + 1]);
    }

    bytes.length = 0;
    bytes.extend(BLOCK_IDS * Entry.bytes + 1);
    const { view } = bytes;
    let end = 0;
    for (let slot = 0; slot < BLOCK_IDS; slot++) {
      if (slots[slot * 2] === VACANT) continue;
      view.setUint16(end + Entry.slot, slot, true);
      view.setInt32(end + Entry.x, slots[slot * 2], true);
      view.setInt32(end + Entry.y, slots[slot * 2 + 1], true);
      end += Entry.bytes;
    }
    bytes.u8[end] = this.isDamaged ? INCOMPLETE : 0;
    bytes.length = end + 1;
    const hadEntries = this.entryCount > 0;
    this.entryCount = end / Entry.bytes;
    return hadEntries || end > 0;
  }
}
