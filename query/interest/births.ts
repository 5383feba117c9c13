// Tells the entity that an observer saw from another with the same id, across a restore.
//
// Without restores, an entity born before the last poll is the one that the poll saw. A restore breaks that: it can
// bring back an id's earlier life, or one from another line of play. So once a world has a snapshot, views record births.

import { grown } from '../../storage/base/arrays.js';
import { wordColumn } from '../../storage/entities/page.js';
import { Lane } from '../../storage/layout/clusters.js';
import type { Store } from '../../storage/store.js';
import { NO_IDS } from '../results/id-list.js';
import type { Seen } from './seen.js';

export class Births {
  private readonly store: Store;
  /** In the order of `Seen.ids`. They are times on the clock, which unlike stamps are never lowered. */
  private times = NO_IDS;
  /** The id and the time of birth of each entity that left at the last poll, in case that is taken back. */
  private readonly ofLeavers: number[] = [];

  /** For a view that has just been brought up to date. */
  constructor(store: Store, seen: Seen) {
    this.store = store;
    this.recordAll(seen);
  }

  beginPoll(): void {
    if (this.ofLeavers.length > 0) this.ofLeavers.length = 0;
  }

  /** `index` is the entity's place in `Seen.ids`, here and below. */
  record(index: number, cluster: number, lane: number): void {
    const { arena, clock } = this.store;
    if (index >= this.times.length) this.times = grown(this.times, index + 1);
    this.times[index] = arena.i32[wordColumn(arena.i32, cluster, Lane.bornAt) + lane] + clock.rebasedBy;
  }

  recordAll(seen: Seen): void {
    this.times = new Float64Array(seen.ids.length);
    seen.forEachSeen((index, cluster, lane) => this.record(index, cluster, lane));
  }

  noteLeaver(id: number, index: number): void {
    this.ofLeavers.push(id, this.times[index]);
  }

  /** Goes back to before the last poll, when the view saw `ids`. Call it before `seen` goes back. */
  takeBack(seen: Seen, ids: readonly number[]): void {
    const { ofLeavers } = this;
    const times = this.byId(seen, 0);
    for (let at = 0; at < ofLeavers.length; at += 2) times.set(ofLeavers[at], ofLeavers[at + 1]);
    this.times = Float64Array.from(ids, (id) => times.get(id) ?? 0);
  }

  /** The birth of each entity of the view: by default, as the stamp that it would have now. */
  byId(seen: Seen, loweredBy = this.store.clock.rebasedBy): Map<number, number> {
    const births = new Map<number, number>();
    seen.forEachSeen((index) => births.set(seen.ids.get(index), Math.max(this.times[index] - loweredBy, 0)));
    return births;
  }
}
