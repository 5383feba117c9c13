// The entities of one table that one replica holds, in the order in which they entered. Packets name them by index.

import { NO_WORDS } from '../../../storage/base/arrays.js';
import type { Clock } from '../../../storage/entities/clock.js';
import type { Tracks } from './tracks.js';

/** What `Roster.baselines` holds in place of a slot. */
export const enum Mark {
  noBaseline = -1,
  unseen = -2,
  despawned = -3,
}

/** What `rates` and `maxBytes` need to know of an entry. Times are the stream's. */
export const enum Timing {
  sentAt = 0,
  /** The number of the first packet that left out its change, or `Timing.notHeld`. */
  heldSince = 1,
  /** While it is held: the time of the packet before that one, and the low 32 bits of the clock's time then. */
  correctAt = 2,
  syncedAt = 3,
  length = 4,
  notHeld = -1,
}

const LONG_AGO = -(2 ** 30);
const NONE: readonly never[] = [];
/** Up to this many leavers, searching for each is faster than marking them all. */
const FEW_LEAVERS = 4;

/** An entity that is in view, and has not been sent yet. */
export interface Newcomer {
  readonly id: number;
  readonly slot: number;
  /** The number of the first packet that could have held it. */
  readonly heldSince: number;
  isSent: boolean;
}

export class Roster {
  readonly tracks: Tracks;
  /** Twice each entity's slot, plus 1 if it has a baseline. This is all that most packets read. */
  entries = NO_WORDS;
  /** For each entry, a slot of `Tracks.baselines` or a `Mark`. */
  baselines = NO_WORDS;
  length = 0;
  /** The clock's time at the last packet. The replica has every change up to then, except in entries that are held. */
  syncedAt = 0;
  /** Whether an entry may have changed since then. */
  isTouched = false;
  hasHeld = false;
  /** Whether it has `timings`, which is while the observer has `rates` or `maxBytes`. */
  isPaced = false;
  timings = NO_WORDS;
  newcomers: readonly Newcomer[] = NONE;
  /** The indices of the entries that have left the view, ascending. */
  leavers: readonly number[] = NONE;
  /** How many private columns the replica has been told of, or -1 before it is told of the table. */
  describedColumns = -1;

  constructor(tracks: Tracks) {
    this.tracks = tracks;
  }

  get ordinal(): number {
    return this.tracks.table.archetype.ordinal;
  }

  slotOf(index: number): number {
    return this.entries[index] >> 1;
  }

  isHeld(index: number): boolean {
    return this.isPaced && this.timings[index * Timing.length + Timing.heldSince] !== Timing.notHeld;
  }

  /** The stamp up to which the replica has an entry's changes. */
  knownStamp(index: number, clock: Clock): number {
    const { syncedAt, timings } = this;
    return clock.stampOf(
      syncedAt - (this.isHeld(index) ? (syncedAt - timings[index * Timing.length + Timing.syncedAt]) >>> 0 : 0),
    );
  }

  /**
   * What a delayed change says of when its entity was last where the replica has it: 0 for when it was last sent, or
   * else 1 more than the ticks from then to the last packet, which was at `timeBefore`.
   */
  delayOf(index: number, timeBefore: number): number {
    const at = index * Timing.length;
    const correctAt = this.isHeld(index) ? this.timings[at + Timing.correctAt] : timeBefore;
    return correctAt === this.timings[at + Timing.sentAt] ? 0 : timeBefore - correctAt + 1;
  }

  /** It stays paced until what is held has been sent. */
  setPaced(isPaced: boolean): void {
    if (isPaced === this.isPaced || this.hasHeld) return;
    this.isPaced = isPaced;
    this.timings = isPaced ? new Int32Array(this.entries.length * Timing.length) : NO_WORDS;
    for (let index = 0; index < this.length; index++) this.noteSent(index, LONG_AGO);
  }

  noteSent(index: number, time: number): void {
    if (!this.isPaced) return;
    this.timings[index * Timing.length + Timing.sentAt] = time;
    this.stopHolding(index);
  }

  stopHolding(index: number): void {
    if (this.isPaced) this.timings[index * Timing.length + Timing.heldSince] = Timing.notHeld;
  }

  /** Leaves an entry's change out of packet number `packet`. The packet before was at `timeBefore`. */
  hold(index: number, packet: number, timeBefore: number): void {
    const { timings } = this;
    const at = index * Timing.length;
    this.hasHeld = true;
    if (timings[at + Timing.heldSince] !== Timing.notHeld) return;
    timings[at + Timing.heldSince] = packet;
    timings[at + Timing.correctAt] = timeBefore;
    timings[at + Timing.syncedAt] = this.syncedAt;
  }

  addNewcomer(slot: number, packet: number): void {
    const newcomers = this.newcomers === NONE ? [] : (this.newcomers as Newcomer[]);
    newcomers.push({ id: this.tracks.idOf(slot), slot, heldSince: packet, isSent: false });
    this.newcomers = newcomers;
  }

  keepNewcomers(stays: (newcomer: Newcomer) => boolean): void {
    this.newcomers = this.newcomers.some(stays) ? this.newcomers.filter(stays) : NONE;
  }

  /** Adds an entry for a newcomer that has been sent, and returns its index. */
  admit(newcomer: Newcomer): number {
    const index = this.length++;
    if (index === this.entries.length) this.grow();
    this.entries[index] = newcomer.slot << 1;
    this.baselines[index] = Mark.noBaseline;
    newcomer.isSent = true;
    return index;
  }

  addBaseline(index: number): void {
    this.baselines[index] = this.tracks.baselines.allocate();
    this.entries[index] |= 1;
  }

  freeBaseline(index: number): void {
    if (this.baselines[index] >= 0) this.tracks.baselines.free(this.baselines[index]);
    this.baselines[index] = Mark.noBaseline;
    this.entries[index] &= ~1;
  }

  /** Visits the slot of each entity that is in view. */
  forEachSlot(visit: (slot: number) => void): void {
    for (let index = 0; index < this.length; index++) {
      if (this.baselines[index] >= Mark.noBaseline) visit(this.slotOf(index));
    }
    for (const { slot } of this.newcomers) visit(slot);
  }

  /** Those of some ids that are in view. */
  findInView(ids: readonly number[]): number[] {
    const { tracks } = this;
    const slots = ids.flatMap((id) => tracks.slotById.get(id) ?? []);
    const staying = this.findEntries(slots).filter((index) => this.baselines[index] >= Mark.noBaseline);
    const wanted = new Set(slots);
    const waiting = this.newcomers.filter(({ slot }) => wanted.has(slot));
    return [...staying.map((index) => tracks.idOf(this.slotOf(index))), ...waiting.map(({ id }) => id)];
  }

  /** Drops the newcomers with these ids, and makes leavers of the entries. */
  dismiss(ids: ArrayLike<number>, count: number, wasDespawned: (id: number) => boolean): void {
    const { tracks } = this;
    const slots: number[] = [];
    for (let at = 0; at < count; at++) {
      const slot = tracks.slotById.get(ids[at]);
      if (slot !== undefined) slots.push(slot);
    }
    if (slots.length === 0) return;
    const leavers = this.findEntries(slots).filter((index) => this.baselines[index] >= Mark.noBaseline);
    // This can throw, when it reads a damaged file, so it comes before anything changes.
    const marks = leavers.map((index) =>
      wasDespawned(tracks.idOf(this.slotOf(index))) ? Mark.despawned : Mark.unseen,
    );
    leavers.forEach((index, at) => {
      this.freeBaseline(index);
      this.baselines[index] = marks[at];
    });
    this.leavers = this.leavers.length === 0 ? leavers : [...this.leavers, ...leavers].sort((a, b) => a - b);
    if (this.newcomers.length === 0) return;
    const gone = new Set(slots);
    for (const { slot } of this.newcomers) if (gone.has(slot)) tracks.release(slot);
    this.keepNewcomers(({ slot }) => !gone.has(slot));
  }

  /** Removes the entries of the first leavers. */
  removeLeavers(count: number): void {
    const { entries, baselines, timings, leavers } = this;
    for (let removed = 0; removed < count; removed++) {
      const index = leavers[removed];
      const end = removed + 1 < count ? leavers[removed + 1] : this.length;
      this.tracks.release(this.slotOf(index));
      entries.copyWithin(index - removed, index + 1, end);
      baselines.copyWithin(index - removed, index + 1, end);
      if (this.isPaced)
        timings.copyWithin((index - removed) * Timing.length, (index + 1) * Timing.length, end * Timing.length);
    }
    this.length -= count;
    this.leavers = count === leavers.length ? NONE : leavers.slice(count).map((index) => index - count);
  }

  /** Gives back all that it holds. It must not be used again. */
  release(): void {
    for (let index = 0; index < this.length; index++) {
      this.freeBaseline(index);
      this.tracks.release(this.slotOf(index));
    }
    for (const { slot, isSent } of this.newcomers) if (!isSent) this.tracks.release(slot);
  }

  /** The indices of the entries that have these slots, ascending. */
  private findEntries(slots: readonly number[]): number[] {
    const { entries, length } = this;
    const { marks } = this.tracks;
    const indices: number[] = [];
    if (slots.length <= FEW_LEAVERS) {
      for (const slot of slots) {
        let index = 0;
        while (index < length && entries[index] >> 1 !== slot) index++;
        if (index < length) indices.push(index);
      }
      return indices.length > 1 ? indices.sort((a, b) => a - b) : indices;
    }
    for (const slot of slots) marks[slot] = 1;
    for (let index = 0; index < length; index++) if (marks[entries[index] >> 1] !== 0) indices.push(index);
    for (const slot of slots) marks[slot] = 0;
    return indices;
  }

  /** Thousands of observers each have a roster, so it grows by less than double. */
  private grow(): void {
    const { entries, baselines, timings } = this;
    const capacity = this.length + Math.max(this.length >> 2, this.newcomers.length) + 8;
    this.entries = new Int32Array(capacity);
    this.entries.set(entries);
    this.baselines = new Int32Array(capacity);
    this.baselines.set(baselines);
    if (!this.isPaced) return;
    this.timings = new Int32Array(capacity * Timing.length);
    this.timings.set(timings);
  }
}
