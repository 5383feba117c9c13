// Finds the shard that owns an entity by asking them all, or proves that it is dead.
//
// A living entity is always in some shard's world or outbox. So it is dead if every shard says that it has not been
// there at any time since the search began.

import type { Context } from '../delivery/context.js';
import { digestOf } from '../realm/charter.js';
import type { Frames } from '../realm/protocol.js';

const QUICK_REPEAT_MS = 100;
/** A search that has lasted this long waits for a shard that is down, and is repeated only this often. */
const SLOW_REPEAT_MS = 1000;

interface Progress {
  readonly beganAt: number;
  askedAt: number;
  /** The shards that have not had the entity since `clearSince`. */
  readonly clear: Set<string>;
  clearSince: number;
}

export class Search {
  private readonly context: Context;
  private readonly searches = new Map<number, Progress>();
  private readonly onEnd: (id: number, owner: string | undefined) => void;

  /** `onEnd` gets no owner for an entity that is dead. */
  constructor(context: Context, onEnd: (id: number, owner: string | undefined) => void) {
    this.context = context;
    this.onEnd = onEnd;
    context.wire.on('sought', (answer, { name }) => this.receive(answer, name));
  }

  /** False if it is being looked for already. */
  start(id: number): boolean {
    if (this.searches.has(id)) return false;
    const now = performance.now();
    this.searches.set(id, { beganAt: now, askedAt: -Infinity, clear: new Set(), clearSince: now });
    return true;
  }

  stop(id: number): void {
    this.searches.delete(id);
  }

  ask(): void {
    const askedAt = performance.now();
    const ids: number[] = [];
    for (const [id, progress] of this.searches) {
      const interval = askedAt - progress.beganAt < SLOW_REPEAT_MS ? QUICK_REPEAT_MS : SLOW_REPEAT_MS;
      if (askedAt - progress.askedAt < interval) continue;
      progress.askedAt = askedAt;
      ids.push(id);
    }
    if (ids.length > 0) this.context.wire.broadcast('seek', { ids, askedAt });
  }

  private receive({ ids, askedAt, absences, digest }: Frames['sought'], name: string): void {
    const { charter } = this.context.membership;
    const now = performance.now();
    // A shard with another charter may know of a member that this one does not.
    const isSameRealm = digest === digestOf(charter);
    const holders = charter.members.filter(({ role, isJoined }) => isJoined || role !== 'drained');
    for (const [at, id] of ids.entries()) {
      const progress = this.searches.get(id);
      if (progress === undefined || askedAt < progress.clearSince || askedAt > now) continue;
      if (absences[at] < 0) this.end(id, name);
      else if (absences[at] <= now - progress.clearSince) {
        progress.clear.clear();
        progress.clearSince = now;
      } else if (isSameRealm) {
        progress.clear.add(name);
        if (holders.every((member) => progress.clear.has(member.name))) this.end(id, undefined);
      }
    }
  }

  private end(id: number, owner: string | undefined): void {
    this.searches.delete(id);
    this.onEnd(id, owner);
  }
}
