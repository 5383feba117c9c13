// The space of each track's entity, and when it last teleported.

import { grown } from '../../../storage/base/arrays.js';
import { idAt } from '../../../storage/entities/page.js';
import { Cluster } from '../../../storage/layout/clusters.js';
import { lowestBit } from '../../../storage/layout/lanes.js';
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

  /** Of one word of lanes, those whose entity is not where the track in `slots` says, or has jumped since. */
  findJumps(cluster: number, lanes: number, firstLane: number, slots: Int32Array, firstSlot: number): number {
    let found = 0;
    for (let rest = this.isUnused ? 0 : lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane + lowestBit(rest);
      if (!this.isCurrent(slots[firstSlot + lane], cluster, lane)) found |= rest & -rest;
    }
    return found;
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

  private get isUnused(): boolean {
    return this.words.length === 0 && this.store.jumps.isEmpty && this.store.spaces.others.size === 0;
  }

  private isCurrent(slot: number, cluster: number, lane: number): boolean {
    const { arena, jumps } = this.store;
    const isInSpace = this.spaceOf(slot) === arena.i32[cluster + Cluster.space];
    return isInSpace && this.read(slot, Where.mark) === jumps.markOf(idAt(arena, cluster, lane));
  }

  private read(slot: number, word: Where): number {
    const at = slot * Where.words + word;
    return at < this.words.length ? this.words[at] : 0;
  }
}
