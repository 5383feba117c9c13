// Of two observers with one key, the later stays. A shard announces each new observer to the whole realm, and remembers
// for a while what has been announced. So an observer that was replaced on its way here is refused with no more messages.

import type { Context } from '../delivery/context.js';
import { forgetBefore } from '../realm/lists.js';
import type { ObserverAge, ObserverRecord } from '../realm/protocol.js';
import type { TravellingObserver } from './travelling-observer.js';

/** Far longer than a hand-off takes while both shards run. */
const MEMORY_MS = 60_000;

export class Announcements {
  private readonly context: Context;
  private readonly byKey: ReadonlyMap<string, TravellingObserver>;
  /** When the latest observer with each key was made. */
  private readonly latest = new Map<string, number>();
  /** `latest` has every announcement from this time on. */
  private knownSince = Date.now();
  private readonly unannounced: ObserverAge[] = [];
  private readonly doubtful: ObserverAge[] = [];

  /** `byKey` has this shard's observers. */
  constructor(context: Context, byKey: ReadonlyMap<string, TravellingObserver>) {
    this.context = context;
    this.byKey = byKey;
    context.wire.on('observed', (observers, { name }) => this.keepLatest(observers, name));
    context.wire.on('mayBeReplaced', (observers, { name }) => this.keepLatest(observers, name));
  }

  announce(key: string, madeAt: number): void {
    this.remember(key, madeAt);
    this.unannounced.push({ key, madeAt });
  }

  /**
   * False if an observer that arrives is known to have been replaced. One from the disk, or from a slow hand-off, may
   * have been replaced unnoticed, so the realm is asked.
   */
  admit({ key, madeAt, leftAt = 0 }: ObserverRecord): boolean {
    if ((this.latest.get(key) ?? 0) > madeAt) return false;
    if (leftAt <= this.knownSince) this.doubtful.push({ key, madeAt });
    return true;
  }

  /** Runs at the end of every tick. */
  send(): void {
    const { wire } = this.context;
    if (this.unannounced.length > 0) wire.broadcast('observed', this.unannounced.splice(0));
    if (this.doubtful.length > 0) wire.broadcast('mayBeReplaced', this.doubtful.splice(0));
    const limit = Date.now() - MEMORY_MS;
    this.knownSince = Math.max(this.knownSince, limit);
    forgetBefore(this.latest, limit);
  }

  /** An earlier observer here ends. A later one is announced again, which ends the other shard's. */
  private keepLatest(others: readonly ObserverAge[], shard: string): void {
    if (shard === this.context.name) return;
    for (const { key, madeAt } of others) {
      this.remember(key, madeAt);
      const traveller = this.byKey.get(key);
      if (traveller === undefined) continue;
      if (traveller.madeAt < madeAt) this.context.guard(() => traveller.dispose());
      else if (traveller.madeAt > madeAt) this.announce(key, traveller.madeAt);
    }
  }

  private remember(key: string, madeAt: number): void {
    if ((this.latest.get(key) ?? 0) >= madeAt) return;
    this.latest.delete(key);
    this.latest.set(key, madeAt);
  }
}
