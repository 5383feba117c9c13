// Issues ids. It knows nothing of which entities are alive; the directory does.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Clock } from './clock.js';

/** The highest id that a caller may choose. The counter runs on from there, so it cannot run out. */
export const MAX_CHOSEN_ID = 2 ** 52;

export class IdCounter {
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

  /** The first of `count` ids that are about to be issued. The counter moves only with `markIssued`. */
  offer(count: number): number {
    this.beforeIssuing?.(this.next + count);
    return this.next;
  }

  /** Makes sure that the counter never issues `id`. */
  markIssued(id: number): void {
    if (id >= this.next) this.arena.f64[Global.nextId / 2] = id + 1;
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
}
