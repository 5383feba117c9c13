// The space of each track's entity, and when it last teleported.

import { idAt } from '../../../storage/entities/page.js';
import { Cluster } from '../../../storage/layout/clusters.js';
import type { Store } from '../../../storage/store.js';
import { Track } from './layout.js';
import type { PacketMemory } from './memory.js';

export class Whereabouts {
  private readonly store: Store;
  private readonly memory: PacketMemory;
  /** Until the world has a second space or a teleport, nothing reads or writes those parts of the tracks. */
  private hasBeenUsed = false;

  constructor(store: Store, memory: PacketMemory) {
    this.store = store;
    this.memory = memory;
  }

  /** The id of the space. */
  spaceOf(track: number): number {
    return this.read(track, Track.space);
  }

  hasJumpedSince(track: number, stamp: number): boolean {
    return this.read(track, Track.jumpedAt) > Math.max(stamp, 0);
  }

  /** For a track that is used again. */
  forgetJump(track: number): void {
    if (this.hasBeenUsed) this.memory.i32[track + Track.jumpedAt] = 0;
  }

  /** Brings a track up to date. True if its entity has jumped. */
  update(track: number, cluster: number, lane: number): boolean {
    if (this.isUnused || this.isCurrent(track, cluster, lane)) return false;
    const { arena, jumps, clock } = this.store;
    const { i32 } = this.memory;
    this.hasBeenUsed = true;
    i32[track + Track.space] = arena.i32[cluster + Cluster.space];
    i32[track + Track.jumpMark] = jumps.markOf(idAt(arena, cluster, lane));
    i32[track + Track.jumpedAt] = clock.stamp;
    return true;
  }

  get isUnused(): boolean {
    return this.hasBeenUsed === false && this.store.jumps.isEmpty && this.store.spaces.others.size === 0;
  }

  /** Whether the track has its entity's space and last jump. */
  isCurrent(track: number, cluster: number, lane: number): boolean {
    const { arena, jumps } = this.store;
    const isInSpace = this.spaceOf(track) === arena.i32[cluster + Cluster.space];
    return isInSpace && this.read(track, Track.jumpMark) === jumps.markOf(idAt(arena, cluster, lane));
  }

  private read(track: number, word: Track): number {
    return this.hasBeenUsed ? this.memory.i32[track + word] : 0;
  }
}
