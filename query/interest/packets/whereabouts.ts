// The space of each track's entity, and when it last teleported.

import { grown } from '../../../storage/base/arrays.js';
import { idAt } from '../../../storage/entities/page.js';
import { Cluster } from '../../../storage/layout/clusters.js';
import type { Store } from '../../../storage/store.js';

const enum Where {
  space = 0,
  /** The entity's mark in `Jumps`. */
  mark = 1,
  /** The stamp at which the encoder found its last jump. */
  jumpedAt = 2,
  words = 3,
}

export class Whereabouts {
  private readonly store: Store;
  /** By slot. It stays empty until the world has a second space or a teleport. */
  private words = new Int32Array(0);

  constructor(store: Store) {
    this.store = store;
  }

  /** The id of the space. */
  spaceOf(slot: number): number {
    return this.read(slot, Where.space);
  }

  hasJumpedSince(slot: number, stamp: number): boolean {
    return this.read(slot, Where.jumpedAt) > Math.max(stamp, 0);
  }

  /** Brings a slot up to date. True if its entity has jumped. */
  update(slot: number, cluster: number, lane: number): boolean {
    if (this.isUnused || this.isCurrent(slot, cluster, lane)) return false;
    const { arena, jumps, clock } = this.store;
    const at = slot * Where.words;
    if (at >= this.words.length) this.words = grown(this.words, at + Where.words);
    this.words[at + Where.space] = arena.i32[cluster + Cluster.space];
    this.words[at + Where.mark] = jumps.markOf(idAt(arena, cluster, lane));
    this.words[at + Where.jumpedAt] = clock.stamp;
    return true;
  }

  lowerStamps(lower: (stamp: number) => number): void {
    this.words = this.words.map((word, at) => (at % Where.words === Where.jumpedAt ? lower(word) : word));
  }

  get isUnused(): boolean {
    return this.words.length === 0 && this.store.jumps.isEmpty && this.store.spaces.others.size === 0;
  }

  /** Whether the slot has its entity's space and last jump. */
  isCurrent(slot: number, cluster: number, lane: number): boolean {
    const { arena, jumps } = this.store;
    const isInSpace = this.spaceOf(slot) === arena.i32[cluster + Cluster.space];
    return isInSpace && this.read(slot, Where.mark) === jumps.markOf(idAt(arena, cluster, lane));
  }

  private read(slot: number, word: Where): number {
    const at = slot * Where.words + word;
    return at < this.words.length ? this.words[at] : 0;
  }
}
