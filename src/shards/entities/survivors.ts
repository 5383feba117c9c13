// Clients are told whether an entity that left their view has died. An entity that this shard no longer has may be alive
// on another, so the shard remembers that of each for a while.

import { forgetBefore } from '../realm/lists.js';

/** Longer than any client goes between two packets. */
const MEMORY_MS = 30_000;

export class Survivors {
  /** When each left this shard, oldest first. */
  private readonly leftAt = new Map<number, number>();
  /** Ghosts that their owner has reported dead, and that an earlier owner still lists. */
  private readonly dead = new Set<number>();

  has(id: number): boolean {
    return this.leftAt.has(id);
  }

  ids(): Iterable<number> {
    return this.leftAt.keys();
  }

  noteDeath(id: number): void {
    this.dead.add(id);
  }

  /** For one that is a ghost again. It still counts as alive, since a client may have yet to hear that it left. */
  noteListing(id: number): void {
    this.dead.delete(id);
  }

  /** For one that this shard now owns, or that was removed in another way. */
  forget(id: number): void {
    this.leftAt.delete(id);
    this.dead.delete(id);
  }

  noteRemoval(id: number): void {
    this.leftAt.delete(id);
    if (!this.dead.delete(id)) this.leftAt.set(id, performance.now());
  }

  forgetOld(): void {
    forgetBefore(this.leftAt, performance.now() - MEMORY_MS);
  }
}
