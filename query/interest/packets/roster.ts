// The entities of one table that one replica holds, in the order in which they entered. Packets name them by position.

import { NO_WORDS } from '../../../storage/base/arrays.js';
import type { Tracks } from './tracks.js';

export const enum Entry {
  slot = 0,
  /** The track's version that the replica has, plus 1 if it has a baseline. In a leaver, 1 if it was despawned. */
  version = 1,
  /** A slot of `Tracks.baselines`, or `NO_BASELINE` or `LEAVING`. */
  baseline = 2,
  words = 3,
}

export const NO_BASELINE = -1;
export const LEAVING = -2;

/** What `rates` and `maxBytes` need to know of an entry. Times are the stream's. */
export const enum Timing {
  sentAt = 0,
  /** The number of the first packet that left out its change, or `NOT_HELD`. */
  heldSince = 1,
  /** While it is held, the time of the packet before that one. */
  correctAt = 2,
  words = 3,
}

export const NOT_HELD = -1;
const LONG_AGO = -(2 ** 30);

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

  entries = NO_WORDS;
  /** In entries. */
  length = 0;
  /** Only while the observer has `rates` or `maxBytes`. */
  timings: Int32Array | undefined = undefined;
  newcomers: Newcomer[] = [];
  leaverCount = 0;
  /** False only if the replica has the latest of every entry. */
  mayDiffer = false;
  /** How many private columns the replica has been told of, or -1 before it is told of the table. */
  describedColumns = -1;

  constructor(tracks: Tracks) {
    this.tracks = tracks;
  }

  get ordinal(): number {
    return this.tracks.table.archetype.ordinal;
  }

  keepTimings(isWanted: boolean): void {
    if (isWanted === (this.timings !== undefined)) return;
    this.timings = isWanted ? new Int32Array((this.entries.length / Entry.words) * Timing.words) : undefined;
    for (let index = 0; index < this.length; index++) this.noteSent(index, LONG_AGO);
  }

  noteSent(index: number, time: number): void {
    if (this.timings === undefined) return;
    this.timings[index * Timing.words + Timing.sentAt] = time;
    this.timings[index * Timing.words + Timing.heldSince] = NOT_HELD;
  }

  /** Adds an entry for a newcomer that has been sent, and returns its index. */
  admit(newcomer: Newcomer): number {
    const index = this.length++;
    if (this.length * Entry.words > this.entries.length) {
      const capacity = this.length + Math.max(this.length >> 2, this.newcomers.length) + 8;
      this.entries = resized(this.entries, capacity * Entry.words);
      this.timings &&= resized(this.timings, capacity * Timing.words);
    }
    this.entries[index * Entry.words + Entry.slot] = newcomer.slot;
    this.entries[index * Entry.words + Entry.baseline] = NO_BASELINE;
    newcomer.isSent = true;
    return index;
  }

  /** Visits the slot of each entity that is in view. */
  forEachSlot(visit: (slot: number) => void): void {
    for (let entry = 0; entry < this.length * Entry.words; entry += Entry.words) {
      if (this.entries[entry + Entry.baseline] !== LEAVING) visit(this.entries[entry + Entry.slot]);
    }
    for (const { slot } of this.newcomers) visit(slot);
  }

  /** Drops the newcomers with these ids, and makes leavers of the entries. */
  dismiss(ids: ArrayLike<number>, count: number, wasDespawned: (id: number) => boolean): void {
    const { tracks, entries } = this;
    const { marks, slotById } = tracks;
    const slots: number[] = [];
    for (let at = 0; at < count; at++) {
      const slot = slotById.get(ids[at]);
      if (slot !== undefined) slots.push(slot);
    }
    if (slots.length === 0) return;
    for (const slot of slots) marks[slot] = 1;
    const leavers: number[] = [];
    for (let entry = 0, end = this.length * Entry.words; entry < end; entry += Entry.words) {
      if (marks[entries[entry + Entry.slot]] !== 0 && entries[entry + Entry.baseline] !== LEAVING) leavers.push(entry);
    }
    if (this.newcomers.length > 0) {
      for (const { slot } of this.newcomers) if (marks[slot] !== 0) tracks.release(slot);
      this.newcomers = this.newcomers.filter(({ slot }) => marks[slot] === 0);
    }
    for (const slot of slots) marks[slot] = 0;
    for (const entry of leavers) {
      entries[entry + Entry.version] = wasDespawned(tracks.idOf(entries[entry + Entry.slot])) ? 1 : 0;
      this.freeBaseline(entry);
      entries[entry + Entry.baseline] = LEAVING;
      this.leaverCount++;
    }
  }

  /** Removes the leavers at these indices, which ascend. */
  remove(indices: readonly number[]): void {
    const { entries, timings } = this;
    for (let removed = 0; removed < indices.length; removed++) {
      const index = indices[removed];
      const end = removed + 1 < indices.length ? indices[removed + 1] : this.length;
      this.tracks.release(entries[index * Entry.words + Entry.slot]);
      entries.copyWithin((index - removed) * Entry.words, (index + 1) * Entry.words, end * Entry.words);
      timings?.copyWithin((index - removed) * Timing.words, (index + 1) * Timing.words, end * Timing.words);
    }
    this.length -= indices.length;
    this.leaverCount -= indices.length;
  }

  /** `entry` is in words. */
  freeBaseline(entry: number): void {
    const baseline = this.entries[entry + Entry.baseline];
    if (baseline >= 0) this.tracks.baselines.free(baseline);
    this.entries[entry + Entry.baseline] = NO_BASELINE;
  }

  /** Gives back all that it holds. It must not be used again. */
  release(): void {
    for (let entry = 0; entry < this.length * Entry.words; entry += Entry.words) {
      this.freeBaseline(entry);
      this.tracks.release(this.entries[entry + Entry.slot]);
    }
    for (const { slot, isSent } of this.newcomers) if (!isSent) this.tracks.release(slot);
  }
}

/** Thousands of observers each have a roster, so it grows by less than double. */
function resized(words: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(length);
  larger.set(words);
  return larger;
}
