// The commit point: every kind of write reports here what it has changed. Whatever must follow the writes, such as
// saving, listens here, and a world with no listener pays one comparison.

import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from '../schema/archetype.js';
import type { Clock } from './clock.js';

interface WriteListener {
  /** Throws if the world may not be written now. */
  beforeWrite?(): void;
  /** Likewise before a command is queued. */
  beforeQueueing?(): void;
  /**
   * The cluster has gained, lost or changed an entity. It is called at least once for each time on the clock, possibly
   * before the write is complete. The cluster's stamps say later which lanes were written.
   */
  clusterWritten(cluster: number): void;
  despawned?(table: Archetype, id: number): void;
  spaceDeclared?(spaceId: number): void;
}

/** A call of `table.advance`. */
export interface AdvanceCall {
  readonly table: Archetype;
  /** For each axis that moves, the name of its velocity field. */
  readonly velocities: Readonly<Partial<Record<'x' | 'y' | 'z', string>>>;
  readonly time: number;
}

export class Commits {
  /** Runs the writes of an advance. A persistent world replaces it, since it can save the call in place of their rows. */
  runAdvance: (call: AdvanceCall, write: () => void) => void = (_, write) => write();
  readonly listeners: WriteListener[] = [];
  private readonly arena: Arena;
  private readonly clock: Clock;

  constructor(arena: Arena, clock: Clock) {
    this.arena = arena;
    this.clock = clock;
  }

  /** The clock's time at the last write. */
  get lastWriteAt(): number {
    return this.arena.f64[Global.writtenAt / 2];
  }

  beforeWrite(): void {
    for (let index = 0; index < this.listeners.length; index++) this.listeners[index].beforeWrite?.();
  }

  beforeQueueing(): void {
    for (let index = 0; index < this.listeners.length; index++) this.listeners[index].beforeQueueing?.();
  }

  clusterWritten(cluster: number): void {
    this.arena.f64[Global.writtenAt / 2] = this.clock.now;
    for (let index = 0; index < this.listeners.length; index++) this.listeners[index].clusterWritten(cluster);
  }

  spaceDeclared(spaceId: number): void {
    for (const listener of this.listeners) listener.spaceDeclared?.(spaceId);
  }

  despawned(table: Archetype, id: number): void {
    for (let index = 0; index < this.listeners.length; index++) this.listeners[index].despawned?.(table, id);
  }
}
