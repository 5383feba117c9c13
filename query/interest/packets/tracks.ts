// The encoder's own copy of the entities that observers see in one table. It lies outside the arena.
//
// Comparing a page with this copy tells what changed. A change is stamped with the clock and coded once, and every
// replica that has the change before it gets those same bits. A code depends on nothing but its own entity.

import { grown } from '../../../storage/base/arrays.js';
import { idAt, readNumber } from '../../../storage/entities/page.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Store } from '../../../storage/store.js';
import { Motion, WireType } from '../wire/format.js';
import { advance, Pair, toSteps } from '../wire/prediction.js';
import { BitWriter, Chunk } from './bit-writer.js';
import { Change, isSamePair } from './change.js';
import { Code } from './short-code.js';
import { Slab } from './slab.js';
import { Whereabouts } from './whereabouts.js';
import type { WireTable } from './wire-table.js';

/** An entity's record in `values`. The pairs of the stepped columns are followed by a number for each other column. */
export const enum Track {
  /** 0 in a free slot. */
  id = 0,
  /** When a coordinate last changed. */
  movedAt = 1,
  pairs = 2,
}

/** What observers read of every entity for every packet, kept apart so that it stays in the cache. */
export const enum Head {
  /** The stamps of the last change and of the one before. */
  changedAt = 0,
  changedBefore = 1,
  /** The last change: a short code, the negated length of a long one, or 0 if it is longer still. */
  code = 2,
  /** When a column after the coordinates last changed, or the entity teleported. */
  fieldsChangedAt = 3,
  words = 4,
}

/** What follows a baseline's pairs in a table with a tolerance. */
export const enum Drift {
  /** When the coordinates were last sent, and how many ticks after the time before. */
  correctedAt = 0,
  span = 1,
  length = 2,
}

const scratch = new BitWriter();

/** One chunk of the `length` bits in `scratch`. */
function chunkOf(chunk: number, length: number): number {
  const first = chunk * Chunk.bits;
  return scratch.view.getInt32(first >> 3, true) & ((1 << Math.min(length - first, Chunk.bits)) - 1);
}

export class Tracks {
  /** Replaced when an upgrade leaves the table the same to a replica. */
  table: WireTable;
  /** In a table with a tolerance, a coordinate's pair holds the unrounded value in place of its last change. */
  readonly values: Slab;
  /** The pairs of the replicas that do not have a track's own. */
  readonly baselines: Slab;
  heads = new Int32Array(0);
  longCodes = new Int32Array(0);
  /** For each column after the coordinates, when it last changed. */
  fieldStamps = new Int32Array(0);
  /** For a pass that looks for some entities in a list of slots. All are 0 between passes. */
  marks = new Uint8Array(0);
  readonly fieldCount: number;
  /** For whoever is working out a change in this table. */
  readonly change: Change;
  readonly whereabouts: Whereabouts;
  readonly slotById = new Map<number, number>();
  /** By slot, and then by column. */
  private readonly blobs: Blob[][] = [];
  /** How many rosters hold each slot. */
  private holders = new Int32Array(0);
  private readonly store: Store;
  private rebasedBy: number;
  /** The values of the lane in hand, laid out as a record. */
  private readonly now: Float64Array;

  constructor(store: Store, table: WireTable) {
    const { columns, steppedCount, coordinateCount } = table;
    this.store = store;
    this.rebasedBy = store.clock.rebasedBy;
    this.table = table;
    this.whereabouts = new Whereabouts(store);
    this.values = new Slab(Track.pairs + steppedCount + columns.length);
    this.baselines = new Slab(steppedCount * Pair.length + (table.tolerance > 0 ? Drift.length : 0));
    this.fieldCount = columns.length - coordinateCount;
    this.change = new Change(columns.length);
    this.now = new Float64Array(this.values.stride);
  }

  idOf(slot: number): number {
    return this.values.numbers[slot * this.values.stride + Track.id];
  }

  blobsOf(slot: number): readonly Blob[] | undefined {
    return slot < this.blobs.length ? this.blobs[slot] : undefined;
  }

  /** Lowers its stamps as far as the clock has lowered those in the pages. */
  catchUpWithClock(): void {
    const by = this.store.clock.rebasedBy - this.rebasedBy;
    if (by === 0) return;
    this.rebasedBy += by;
    const lower = (stamp: number): number => Math.max(stamp - by, 0);
    const { numbers, stride, size } = this.values;
    this.heads = this.heads.map((word, at) => (at % Head.words === Head.code ? word : lower(word)));
    this.fieldStamps = this.fieldStamps.map(lower);
    this.whereabouts.lowerStamps(lower);
    for (let at: number = Track.movedAt; at < size * stride; at += stride) numbers[at] = lower(numbers[at]);
  }

  /** Returns the slot of a lane's entity, which is up to date and is kept until `release`. */
  acquire(cluster: number, lane: number): number {
    const id = idAt(this.store.arena, cluster, lane);
    const slot = this.slotById.get(id) ?? this.add(id);
    this.holders[slot]++;
    this.update(slot, cluster, lane, this.holders[slot] === 1);
    return slot;
  }

  /** `acquire` for a slot that is up to date. */
  retain(slot: number): number {
    this.holders[slot]++;
    return slot;
  }

  release(slot: number): void {
    if (--this.holders[slot] > 0) return;
    this.slotById.delete(this.idOf(slot));
    this.values.numbers[slot * this.values.stride + Track.id] = 0;
    if (slot < this.blobs.length) this.blobs[slot].length = 0;
    this.values.free(slot);
  }

  private add(id: number): number {
    const slot = this.values.allocate();
    if (slot === this.holders.length) {
      this.holders = grown(this.holders, 16);
      const { length } = this.holders;
      this.marks = grown(this.marks, length);
      this.heads = grown(this.heads, length * Head.words);
      this.longCodes = grown(this.longCodes, length * Code.longChunks);
      this.fieldStamps = grown(this.fieldStamps, length * this.fieldCount);
    }
    if (slot === this.blobs.length && this.table.columns.some(({ type }) => type >= WireType.string))
      this.blobs.push([]);
    this.values.numbers[slot * this.values.stride + Track.id] = id;
    this.slotById.set(id, slot);
    return slot;
  }

  /** For a column that is not stepped, whose number lies at `at` in `values`. */
  isSameField(slot: number, column: number, at: number, value: number): boolean {
    if (this.table.columns[column].type < WireType.string) return Object.is(value, this.values.numbers[at]);
    return this.store.blobs.equals(value, this.blobs[slot][column]);
  }

  /** Compares a slot with its entity's lane, and stamps and codes what has changed. */
  update(slot: number, cluster: number, lane: number, isNew = false): void {
    const hasJumped = this.whereabouts.update(slot, cluster, lane);
    if (!this.compare(slot, cluster, lane, isNew) && !hasJumped) return;
    const { change, now, heads, table } = this;
    if (hasJumped) change.motion = Motion.teleport;
    const { columns, coordinateCount, steppedCount, tolerance } = table;
    const { numbers, stride } = this.values;
    const record = slot * stride;
    const head = slot * Head.words;
    const { stamp } = this.store.clock;
    heads[head + Head.changedBefore] = heads[head + Head.changedAt];
    heads[head + Head.changedAt] = stamp;
    heads[head + Head.code] = isNew || hasJumped || tolerance > 0 ? 0 : this.encodeChange(slot);
    if (change.motion !== Motion.none) numbers[record + Track.movedAt] = stamp;
    if (isNew || hasJumped) heads[head + Head.fieldsChangedAt] = stamp;
    for (let column = 0, at: number = Track.pairs; column < columns.length; column++) {
      if (column >= coordinateCount && change.differs[column] !== 0) {
        this.fieldStamps[slot * this.fieldCount + column - coordinateCount] = heads[head + Head.fieldsChangedAt] =
          stamp;
      }
      if (column < steppedCount) advance(numbers, record + at, now[at], now[at + 1], !isNew && !hasJumped);
      else numbers[record + at] = now[at];
      if (column < coordinateCount && tolerance > 0) numbers[record + at + 1] = now[at + 1];
      at += column < steppedCount ? Pair.length : 1;
    }
  }

  /** Reads a lane into `now` and `blobs`, and says in `change` what differs. False if nothing does. */
  private compare(slot: number, cluster: number, lane: number, isNew: boolean): boolean {
    const { change, now, store } = this;
    const { columns, coordinateCount, steppedCount, tolerance } = this.table;
    const { numbers, stride } = this.values;
    const record = slot * stride;
    change.clear();
    for (let column = 0, at: number = Track.pairs; column < columns.length; column++) {
      const { source, type, stepsPerUnit } = columns[column];
      const value = readNumber(store.arena, cluster, lane, source);
      let isSame = !isNew;
      if (column < steppedCount) {
        now[at] = toSteps(value, stepsPerUnit);
        now[at + 1] = value;
        const isUnrounded = column < coordinateCount && tolerance > 0;
        isSame &&= isUnrounded ? value === numbers[record + at + 1] : isSamePair(now, at, numbers, record + at);
        at += Pair.length;
      } else {
        now[at] = value;
        isSame &&= this.isSameField(slot, column, record + at, value);
        at++;
      }
      if (column >= coordinateCount) change.mark(column, !isSame);
      else if (!isSame) change.motion = Motion.move;
      if (isSame || type < WireType.string) continue;
      this.blobs[slot][column] =
        type === WireType.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
    }
    return !change.isEmpty;
  }

  /** Returns the `Head.code` that takes the slot's record to `now`. */
  private encodeChange(slot: number): number {
    const { change, values } = this;
    change.take(this.now, Track.pairs, this.blobsOf(slot));
    // A string or bytes can be of any length, and bytes start at a byte boundary of the packet.
    if (change.hasBlob(this.table)) return 0;
    scratch.clear();
    change.writeRelative(scratch, this.table, values.numbers, slot * values.stride + Track.pairs);
    const length = scratch.position;
    if (length > Code.longChunks * Chunk.bits) return 0;
    if (length <= Code.shortBits)
      return (1 << length) | chunkOf(0, length) | (length > Chunk.bits ? chunkOf(1, length) << Chunk.bits : 0);
    for (let chunk = 0; chunk * Chunk.bits < length; chunk++) {
      this.longCodes[slot * Code.longChunks + chunk] = chunkOf(chunk, length);
    }
    return -length;
  }
}
