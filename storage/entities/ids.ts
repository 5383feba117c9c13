// Issues ids. It knows nothing of which entities are alive; the directory does.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Clock } from './clock.js';

/** The highest id that a caller may choose. The counter runs on from there, so it cannot run out. */
export const MAX_CHOSEN_ID = 2 ** 52;

/** The ids from `start` up to, but without, `end`. */
export type IdRange = readonly [start: number, end: number];

/** Ids below 2^31 are the fastest, and those below 2^32 come next. Every shard gets a share of each range. */
export const ALL_IDS: readonly IdRange[] = [
  [1, 2 ** 31],
  [2 ** 31, 2 ** 32],
  [2 ** 32, MAX_CHOSEN_ID],
];
/**
 * The share of its unused ids that a shard gives to a new one. With a power of two, every shard's first ids would compete
 * for the same buckets of the directory's cache.
 */
const SHARE = 1 / 7;

export class IdCounter {
  /** Ascending. A shard of a realm issues only these, and other ids do not move its counter. */
  ranges: readonly IdRange[] | undefined = undefined;
  /** When a caller last chose an id, which is the only way for a dead one to live again in memory. */
  chosenAt = 0;
  /** A persistent world records on disk that every id below `end` may be issued, before any of them is. */
  beforeIssuing: ((end: number) => void) | undefined = undefined;
  private readonly arena: Arena;
  private readonly clock: Clock;

  constructor(arena: Arena, clock: Clock) {
    this.arena = arena;
    this.clock = clock;
  }

  get next(): number {
    return this.arena.f64[Global.nextId / 2];
  }

  /** No entity has this id or a higher one. */
  get bound(): number {
    return this.ranges === undefined ? this.next : MAX_CHOSEN_ID + 1;
  }

  /** How many ids of its ranges are unused. */
  get free(): number {
    return (this.ranges ?? []).reduce((sum, range) => sum + this.freeIn(range), 0);
  }

  restrictTo(ranges: readonly IdRange[]): void {
    this.ranges = ranges;
    this.skipTo(ranges[0]?.[0] ?? MAX_CHOSEN_ID);
  }

  /** Cuts `SHARE` of the unused ids off the end of each range, and returns the pieces. */
  giveShare(): IdRange[] {
    const ranges = this.ranges ?? [];
    const cuts = ranges.map((range) => range[1] - Math.floor(this.freeIn(range) * SHARE));
    this.ranges = ranges.map(([start], at) => [start, cuts[at]]);
    return ranges.map(([, end], at): IdRange => [cuts[at], end]).filter(([start, end]) => start < end);
  }

  /** The first of `count` ids that are about to be issued. They count as issued only after `markIssued`. */
  offer(count: number): number {
    if (this.ranges !== undefined) this.skipToRoomFor(count, this.ranges);
    this.beforeIssuing?.(this.next + count);
    return this.next;
  }

  /** Makes sure that the counter never issues `id`. */
  markIssued(id: number): void {
    if (this.ranges === undefined || this.isInRanges(id, this.ranges)) this.skipTo(id + 1);
  }

  /** Makes sure that the counter issues no id below `next`. */
  skipTo(next: number): void {
    if (next > this.next) this.arena.f64[Global.nextId / 2] = next;
  }

  /** Lowers the counter again. Only for ids that were never returned to the caller. */
  rewindTo(next: number): void {
    this.arena.f64[Global.nextId / 2] = next;
  }

  checkChosen(id: unknown): number {
    this.chosenAt = this.clock.now;
    const max = Math.max(MAX_CHOSEN_ID, this.next - 1);
    if (typeof id === 'number' && Number.isInteger(id) && id >= 1 && id <= max) return id;
    return fail('INVALID_ID', `an id is a whole number from 1 to 2^52, got ${show(id)}`);
  }

  private freeIn([start, end]: IdRange): number {
    return Math.max(end - Math.max(start, this.next), 0);
  }

  private isInRanges(id: number, ranges: readonly IdRange[]): boolean {
    return ranges.some(([start, end]) => id >= start && id < end);
  }

  private skipToRoomFor(count: number, ranges: readonly IdRange[]): void {
    const range = ranges.find((candidate) => this.freeIn(candidate) >= count);
    if (range === undefined) fail('INVALID_ID', 'this shard has used up its ids; drain it, and join with a new one');
    this.skipTo(range[0]);
  }
}
