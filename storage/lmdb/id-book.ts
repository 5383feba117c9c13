// The saved id directory: the region of each saved entity, in blocks of consecutive ids. Oversized entities are always
// resident, so they are not in it.

import { fail } from '../errors.js';
import { grown } from '../lanes.js';
import { Bytes } from './bytes.js';
import type { Records } from './records.js';

export const ID_PREFIX = 'ids/';
/** A full block fills one 4 KiB page. */
const BLOCK_IDS = 400;
/** In place of a region's x: the id has no entry. */
export const NOWHERE = 2 ** 31 - 1;

/** In bytes. A block's entries ascend by slot, and one byte of flags follows them. */
const enum Entry {
  slot = 0,
  x = 2,
  y = 6,
  bytes = 10,
}
/** The block was once found damaged, so an id that it lacks may exist. */
const INCOMPLETE = 1;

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
  private readonly bytes = new Bytes();
  /** The block in `bytes`, or -1. */
  private block = -1;
  private isDamaged = false;
  /** Changes since the last `save`, in order: an id each, and a region's x and y. */
  private ids = new Float64Array(0);
  private places = new Int32Array(0);
  private changeCount = 0;
  /** One block, with an x and a y for every slot. */
  private readonly slots = new Int32Array(BLOCK_IDS * 2);

  constructor(records: Records) {
    this.records = records;
  }

  /** Whether the id had a region at the last `save`. */
  find(id: number): boolean {
    const block = blockOf(id);
    const count = this.open(block);
    const { view } = this.bytes;
    for (let start = 0, end = count; start < end; ) {
      const middle = (start + end) >> 1;
      const difference = view.getUint16(middle * Entry.bytes + Entry.slot, true) - (id - block * BLOCK_IDS);
      if (difference < 0) start = middle + 1;
      else if (difference > 0) end = middle;
      else {
        this.x = view.getInt32(middle * Entry.bytes + Entry.x, true);
        this.y = view.getInt32(middle * Entry.bytes + Entry.y, true);
        return true;
      }
    }
    return this.isDamaged && refuse(block);
  }

  note(id: number, x: number, y: number): void {
    const at = this.changeCount++;
    if (at === this.ids.length) {
      this.ids = grown(this.ids, BLOCK_IDS);
      this.places = grown(this.places, BLOCK_IDS * 2);
    }
    this.ids[at] = id;
    this.places[at * 2] = x;
    this.places[at * 2 + 1] = y;
  }

  /** Rewrites each block whose entries the noted changes alter. */
  save(): void {
    const { ids, changeCount } = this;
    // Each block's changes form a chain, which going backwards leaves in order.
    const firsts = new Map<number, { change: number }>();
    const nexts = new Int32Array(changeCount);
    for (let change = changeCount - 1; change >= 0; change--) {
      const block = blockOf(ids[change]);
      const first = firsts.get(block);
      nexts[change] = first === undefined ? -1 : first.change;
      if (first === undefined) firsts.set(block, { change });
      else first.change = change;
    }
    for (const [block, { change }] of firsts) this.saveBlock(block, change, nexts);
    this.forget();
  }

  forget(): void {
    this.block = -1;
    this.changeCount = 0;
    this.ids = new Float64Array(0);
    this.places = new Int32Array(0);
  }

  forEachId(visit: (id: number, x: number, y: number) => void): void {
    this.block = -1;
    for (const key of this.records.keys(ID_PREFIX)) {
      const block = Number(key.slice(ID_PREFIX.length));
      const count = this.open(block);
      if (this.isDamaged) refuse(block);
      this.forEachEntry(count, (slot, x, y) => visit(block * BLOCK_IDS + slot, x, y));
    }
  }

  /** Returns how many entries it has. */
  private open(block: number): number {
    const { bytes } = this;
    if (block !== this.block) {
      const lookup = this.records.search(ID_PREFIX + block, bytes);
      if (lookup !== 'found') bytes.length = 0;
      this.isDamaged = lookup === 'found' ? bytes.u8[bytes.length - 1] === INCOMPLETE : lookup === 'damaged';
      this.block = block;
    }
    return Math.floor(bytes.length / Entry.bytes);
  }

  private forEachEntry(count: number, visit: (slot: number, x: number, y: number) => void): void {
    const { view } = this.bytes;
    for (let at = 0; at < count * Entry.bytes; at += Entry.bytes)
      visit(
        view.getUint16(at + Entry.slot, true),
        view.getInt32(at + Entry.x, true),
        view.getInt32(at + Entry.y, true),
      );
  }

  /** A damaged block must not stop checkpoints, so it starts anew, marked as incomplete. */
  private saveBlock(block: number, firstChange: number, nexts: Int32Array): void {
    const { slots, ids, places, bytes } = this;
    slots.fill(NOWHERE);
    this.forEachEntry(this.open(block), (slot, x, y) => {
      slots[slot * 2] = x;
      slots[slot * 2 + 1] = y;
    });
    let differs = 0;
    for (let change = firstChange; change >= 0; change = nexts[change]) {
      const at = (ids[change] - block * BLOCK_IDS) * 2;
      differs |= (slots[at] ^ places[change * 2]) | (slots[at + 1] ^ places[change * 2 + 1]);
      slots[at] = places[change * 2];
      slots[at + 1] = places[change * 2 + 1];
    }
    if (differs === 0) return;

    this.block = -1;
    bytes.length = 0;
    bytes.extend(BLOCK_IDS * Entry.bytes + 1);
    const { view } = bytes;
    let end = 0;
    for (let slot = 0; slot < BLOCK_IDS; slot++) {
      if (slots[slot * 2] === NOWHERE) continue;
      view.setUint16(end + Entry.slot, slot, true);
      view.setInt32(end + Entry.x, slots[slot * 2], true);
      view.setInt32(end + Entry.y, slots[slot * 2 + 1], true);
      end += Entry.bytes;
    }
    bytes.u8[end] = this.isDamaged ? INCOMPLETE : 0;
    if (end === 0 && !this.isDamaged) this.records.remove(ID_PREFIX + block);
    else this.records.put(ID_PREFIX + block, bytes.u8.subarray(0, end + 1));
  }
}
