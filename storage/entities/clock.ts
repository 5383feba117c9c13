// Orders reads and writes. Time advances only when a write follows a read, so every write that a reader has not
// seen carries a later stamp than the time at which it looked.

/** Stamps are i32, so once they get this far, every stamp in the world is lowered by `REBASE_BY`. */
const REBASE_AT = 2 ** 30 + 2 ** 29;
export const REBASE_BY = 2 ** 29;
const MAX_WATCHERS = 32;

/** A reader that reads pages lazily. It is called before the next write, so that it can copy what it still needs. */
export interface Watcher {
  beforeChange(): void;
}

/** Holds writes that have been checked and not yet applied. */
export interface DeferredWrites {
  writeAll(): void;
}

export class Clock {
  now = 1;
  /** `now` as a page records it. */
  stamp = 1;
  /** When a tick or a restore last moved entities between lanes. A cursor that was aimed before then is stale. */
  reshuffledAt = 0;
  /** When a snapshot was last restored. */
  restoredAt = 0;
  /** Whether a snapshot has been taken, so that a restore may bring back an earlier entity under a known id. */
  mayRewind = false;
  /** When the oldest waiting command was queued. Birth stamps since then must be kept, to detect a reused id. */
  commandsSince = Infinity;
  /** Whether anything has read since time last advanced. */
  seen = false;

  deferredWrites: DeferredWrites | undefined = undefined;
  private readonly watchers: Watcher[] = [];

  /** How much the stamps have been lowered in all. */
  get rebasedBy(): number {
    return this.now - this.stamp;
  }

  read(): number {
    this.flushWrites();
    this.seen = true;
    return this.now;
  }

  /** Applies the deferred writes. Call it before reading any page. It cannot fail, and never grows the arena. */
  flushWrites(): void {
    const writer = this.deferredWrites;
    if (writer === undefined) return;
    this.deferredWrites = undefined;
    writer.writeAll();
  }

  /** A past time as a stamp. One from before the oldest stamp is -1, which makes everything look new. */
  stampOf(time: number): number {
    return Math.max(this.stamp - (this.now - time), -1) | 0;
  }

  /** Notifies `watcher` before the next write at the latest. */
  watch(watcher: Watcher): void {
    if (this.watchers.length >= MAX_WATCHERS) this.notifyWatchers();
    this.watchers.push(watcher);
  }

  notifyWatchers(): void {
    while (this.watchers.length > 0) (this.watchers.pop() as Watcher).beforeChange();
  }

  /** True if the stamps in the pages must now be lowered by `REBASE_BY`. */
  advance(): boolean {
    this.notifyWatchers();
    this.seen = false;
    this.now++;
    if (++this.stamp < REBASE_AT) return false;
    this.stamp -= REBASE_BY;
    return true;
  }
}
