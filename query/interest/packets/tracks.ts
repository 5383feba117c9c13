// The encoder's own copy of the entities that observers see in one table. A track is named by its address.
//
// Comparing a page with this copy tells what changed. A change is stamped with the clock and coded once, and every
// replica that has the change before it gets those same bits. A code depends on nothing but its own entity. The kernels
// update most tracks, and `update` the rest.
//
// A *reference*, which is an `entity` field, may name an entity that is concealed from some observers. So it is no part
// of a change or a code, and packets get it only from `referenceOf`.

import { idAt, readNumber } from '../../../storage/entities/page.js';
import { Limit } from '../../../storage/layout/clusters.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Store } from '../../../storage/store.js';
import { Motion, WireType } from '../wire/format.js';
import { advance, Pair, toSteps } from '../wire/prediction.js';
import { BitWriter } from './bit-writer.js';
import { Change, isSamePair } from './change.js';
import type { Concealment } from './concealment.js';
import { Copies } from './copies.js';
import { pack, unpack, valueAt } from './groups.js';
import { Code, Copy, Group, Track, Verdict } from './layout.js';
import type { PacketMemory } from './memory.js';
import { TablePlan } from './plan.js';
import { TrackIndex } from './track-index.js';
import { Whereabouts } from './whereabouts.js';
import type { WireTable } from './wire-table.js';

const WORD_VALUES = 2 ** 32;
const STAMPS = [Track.changedAt, Track.changedBefore, Track.jumpedAt];
const COPY_STAMPS = [Copy.changedAt, Copy.movedAt, Copy.fieldsChangedAt];

const scratch = new BitWriter();
const geometry = new Float64Array(Limit.geometryColumns);

export class Tracks {
  /** Replaced by `upgrade`. */
  table: WireTable;
  readonly memory: PacketMemory;
  readonly plan: TablePlan;
  /** What `read` found last: the pairs of the stepped columns, and then a number for each other column, or 0 for a reference. */
  readonly values: Float64Array;
  /** For whoever is working out a change in this table. */
  readonly change: Change;
  readonly whereabouts: Whereabouts;
  readonly byId = new TrackIndex();
  readonly hasBlobs: boolean;
  readonly copies: Copies;
  readonly concealment: Concealment;
  /** By track, and then by column. */
  private readonly blobs = new Map<number, Blob[]>();
  /** The pairs of the tracks whose groups are wide. */
  private readonly widePairs = new Map<number, Float64Array>();
  private readonly freeTracks: number[] = [];
  private readonly store: Store;
  private rebasedBy: number;
  /** The values of the lane in hand, laid out like `values`. */
  private readonly now: Float64Array;

  constructor(store: Store, memory: PacketMemory, concealment: Concealment, table: WireTable) {
    const { columns, steppedCount } = table;
    this.store = store;
    this.memory = memory;
    this.concealment = concealment;
    this.rebasedBy = store.clock.rebasedBy;
    this.table = table;
    this.plan = new TablePlan(memory, table);
    this.copies = new Copies(memory, this.plan.copyWords);
    this.whereabouts = new Whereabouts(store, memory);
    this.hasBlobs = columns.some(({ type }) => type >= WireType.string);
    this.change = new Change(columns.length);
    this.values = new Float64Array(steppedCount + columns.length);
    this.now = new Float64Array(this.values.length);
  }

  /** For a new version of the table that is the same to a replica. */
  upgrade(table: WireTable): void {
    this.table = table;
    this.plan.readFrom(table);
  }

  idOf(track: number): number {
    const { i32 } = this.memory;
    return (i32[track + Track.id] >>> 0) + i32[track + Track.id + 1] * WORD_VALUES;
  }

  /** One of the words of a `Track`. */
  stampOf(track: number, word: Track): number {
    return this.memory.i32[track + word];
  }

  movedAt(track: number): number {
    return this.memory.i32[this.copyOf(track) + Copy.movedAt];
  }

  /** For a column that is not stepped. */
  changedAt(track: number, column: number): number {
    return this.memory.i32[this.fieldStampOf(track, column)];
  }

  /** What the packet in hand may say for a reference, to a replica that has `sent` in it. */
  referenceOf(track: number, column: number, sent: number): number {
    return this.concealment.filter(this.rawReferenceOf(track, column), sent);
  }

  /** The id in a reference, concealed or not. */
  rawReferenceOf(track: number, column: number): number {
    return this.memory.f64[this.fieldOf(track, column)];
  }

  /** Adds a bit to the `Verdict` of a track that has references. */
  noteUnconcealed(track: number, masksBit: number): void {
    const { i32 } = this.memory;
    const verdict = this.verdictOf(track);
    const time = this.store.clock.now | 0;
    i32[verdict + Verdict.maskBits] =
      (i32[verdict + Verdict.time] === time ? i32[verdict + Verdict.maskBits] : 0) | masksBit;
    i32[verdict + Verdict.time] = time;
  }

  hasCode(track: number): boolean {
    return this.memory.i32[track + Track.code + 1] !== 0;
  }

  /** The values of the first `count` geometry columns, which are valid until the next call. */
  stepsOf(track: number, count: number): Float64Array {
    const { i32 } = this.memory;
    const groups = this.copyOf(track) + Copy.groups;
    const wide = i32[groups] === Group.wide ? this.widePairs.get(track) : undefined;
    for (let column = 0; column < count; column++) {
      geometry[column] = wide === undefined ? valueAt(i32, groups, column) : wide[column * Pair.length];
    }
    return geometry;
  }

  /** For a coordinate in a table with a tolerance. */
  unroundedOf(track: number, column: number): number {
    return this.memory.f64[this.unroundedAt(track, column)];
  }

  /** Fills `values`, and points `change` at them. */
  read(track: number): Float64Array {
    const { values, memory } = this;
    const { steppedCount, columns } = this.table;
    if (!unpack(memory.i32, this.copyOf(track) + Copy.groups, steppedCount, values)) {
      values.set(this.widePairs.get(track) as Float64Array);
    }
    for (let column = steppedCount; column < columns.length; column++) {
      values[steppedCount + column] = columns[column].isReference ? 0 : memory.f64[this.fieldOf(track, column)];
    }
    this.change.take(values, this.blobsOf(track));
    return values;
  }

  /** Lowers its stamps as far as the clock has lowered those in the pages. */
  catchUpWithClock(): void {
    const by = this.store.clock.rebasedBy - this.rebasedBy;
    if (by === 0) return;
    this.rebasedBy += by;
    const { i32 } = this.memory;
    const { steppedCount, columns } = this.table;
    const lower = (at: number): void => {
      i32[at] = Math.max(i32[at] - by, 0);
    };
    for (const track of this.byId.tracks()) {
      for (const word of STAMPS) lower(track + word);
      for (const word of COPY_STAMPS) lower(this.copyOf(track) + word);
      for (let column = steppedCount; column < columns.length; column++) lower(this.fieldStampOf(track, column));
    }
  }

  /** Makes a track for a lane's entity, whose copy is `copy`. It is kept until the last `release`. */
  create(cluster: number, lane: number, copy: number): number {
    const track = this.add(idAt(this.store.arena, cluster, lane));
    this.copies.start(track, copy);
    this.update(track, cluster, lane, true);
    return track;
  }

  retain(track: number): number {
    this.memory.i32[track + Track.holders]++;
    return track;
  }

  release(track: number): void {
    const { i32 } = this.memory;
    if (--i32[track + Track.holders] > 0) return;
    this.byId.delete(this.idOf(track));
    if (this.hasBlobs) this.blobs.delete(track);
    if (i32[this.copyOf(track) + Copy.groups] === Group.wide) this.widePairs.delete(track);
    this.copies.end(track);
    this.freeTracks.push(track);
  }

  hasSameBlobs(track: number, cluster: number, lane: number): boolean {
    const { arena, blobs } = this.store;
    const { columns, steppedCount } = this.table;
    const known = this.blobsOf(track) as Blob[];
    for (let column = steppedCount; column < columns.length; column++) {
      const { type, source } = columns[column];
      if (type >= WireType.string && !blobs.equals(readNumber(arena, cluster, lane, source), known[column]))
        return false;
    }
    return true;
  }

  /** Compares a track with its entity's lane, and stamps and codes what has changed. */
  update(track: number, cluster: number, lane: number, isNew = false): void {
    const hasJumped = this.whereabouts.update(track, cluster, lane);
    if (!this.compare(track, cluster, lane, isNew) && !hasJumped) return;
    const { change, now, values } = this;
    const { i32, f64 } = this.memory;
    const { columns, steppedCount, tolerance } = this.table;
    const { stamp } = this.store.clock;
    const copy = this.copyOf(track);
    const continues = !isNew && !hasJumped;
    if (hasJumped) change.motion = Motion.teleport;
    i32[track + Track.changedBefore] = i32[track + Track.changedAt];
    i32[track + Track.changedAt] = i32[copy + Copy.changedAt] = stamp;
    i32[track + Track.code] = i32[track + Track.code + 1] = 0;
    if (continues && tolerance === 0) this.encodeChange(track);
    if (change.motion !== Motion.none) i32[copy + Copy.movedAt] = stamp;
    if (!continues) i32[copy + Copy.fieldsChangedAt] = stamp;
    for (let at = 0; at < steppedCount * Pair.length; at += Pair.length)
      advance(values, at, now[at], now[at + 1], continues);
    if (i32[copy + Copy.groups] === Group.wide) this.widePairs.delete(track);
    if (!pack(i32, copy + Copy.groups, steppedCount, values)) this.widePairs.set(track, values.slice());
    for (let column = steppedCount; column < columns.length; column++) {
      if (change.differs[column] === 0) continue;
      f64[this.fieldOf(track, column)] = now[steppedCount + column];
      i32[this.fieldStampOf(track, column)] = i32[copy + Copy.fieldsChangedAt] = stamp;
    }
  }

  private copyOf(track: number): number {
    return this.memory.i32[track + Track.copy];
  }

  private verdictOf(track: number): number {
    return this.copyOf(track) + this.plan.copyWords - Verdict.words;
  }

  private blobsOf(track: number): Blob[] | undefined {
    return this.hasBlobs ? this.blobs.get(track) : undefined;
  }

  /** An index into `memory.f64`. */
  private fieldOf(track: number, column: number): number {
    return ((this.copyOf(track) + this.plan.fields) >> 1) + column - this.table.steppedCount;
  }

  /** An index into `memory.f64`. */
  private unroundedAt(track: number, column: number): number {
    return ((this.copyOf(track) + this.plan.unrounded) >> 1) + column;
  }

  private fieldStampOf(track: number, column: number): number {
    const field = column - this.table.steppedCount;
    return (
      track + Track.fieldStamps + Math.floor(field / Track.partWords) * Track.chunkWords + (field % Track.partWords)
    );
  }

  private add(id: number): number {
    const { freeTracks, memory, table } = this;
    if (freeTracks.length === 0) {
      const stampChunks = Math.ceil((table.columns.length - table.steppedCount) / Track.partWords);
      const chunk = memory.allocate(Track.fieldStamps + stampChunks * Track.chunkWords);
      for (let at = Track.chunkWords - Track.partWords; at >= 0; at -= Track.partWords) freeTracks.push(chunk + at);
    }
    const track = freeTracks.pop() as number;
    memory.i32[track + Track.id] = id;
    memory.i32[track + Track.id + 1] = id / WORD_VALUES;
    this.whereabouts.forgetJump(track);
    if (this.hasBlobs) this.blobs.set(track, []);
    this.byId.add(id, track);
    return track;
  }

  /** Reads a track into `values`, and a lane into `now` and the blobs. It says in `change` what differs, if anything. */
  private compare(track: number, cluster: number, lane: number, isNew: boolean): boolean {
    const { change, now, store } = this;
    const { columns, coordinateCount, steppedCount, tolerance } = this.table;
    const values = isNew ? this.values : this.read(track);
    const blobs = this.blobsOf(track) as Blob[];
    change.clear();
    for (let column = 0; column < columns.length; column++) {
      const { source, type, stepsPerUnit, isReference } = columns[column];
      const value = readNumber(store.arena, cluster, lane, source);
      const at = column + Math.min(column, steppedCount);
      let isSame = !isNew;
      if (column < steppedCount) {
        now[at] = toSteps(value, stepsPerUnit);
        now[at + 1] = value;
        isSame &&= isSamePair(now, at, values, at);
      } else if (isReference) {
        this.memory.f64[this.fieldOf(track, column)] = value;
        this.memory.i32[this.verdictOf(track) + Verdict.maskBits] = 0;
        isSame = true;
      } else {
        now[at] = value;
        isSame &&= type < WireType.string ? Object.is(value, values[at]) : store.blobs.equals(value, blobs[column]);
      }
      if (column < coordinateCount && tolerance > 0) {
        isSame &&= value === this.unroundedOf(track, column);
        this.memory.f64[this.unroundedAt(track, column)] = value;
      }
      if (column >= coordinateCount) change.mark(column, !isSame);
      else if (!isSame) change.motion = Motion.move;
      if (isSame || type < WireType.string) continue;
      blobs[column] = type === WireType.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
    }
    return !change.isEmpty;
  }

  /** Gives a track the code that takes `values` to `now`, if it can have one. */
  private encodeChange(track: number): void {
    const { change, now, values, table } = this;
    const { i32 } = this.memory;
    change.take(now, this.blobsOf(track));
    // A string or bytes can be of any length, and bytes start at a byte boundary of the packet.
    if (change.hasBlob(table)) return;
    // `Roster.recall` works back from a change that has a code, which it cannot do across a value that has no steps.
    for (let at = 0; at < table.steppedCount * Pair.length; at += Pair.length) {
      if (Number.isNaN(now[at] + values[at]) && !isSamePair(now, at, values, at)) return;
    }
    scratch.clear();
    change.writeRelative(scratch, table, values);
    const length = scratch.position;
    if (length > Code.mostLongBits) return;
    const target = length <= Code.mostBits ? track + Track.code : track + Track.longCode;
    // Zeros fill the last word.
    scratch.i32(0);
    const partWords = Code.longPartBits / 32;
    for (let word = 0; word * 32 < length; word++) {
      i32[target + Math.floor(word / partWords) * Track.chunkWords + (word % partWords)] = scratch.words[word];
    }
    i32[track + Track.code + 1] |= length << (Code.lengthShift - 32);
  }
}
