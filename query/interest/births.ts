// Tells the entity that an observer saw from another with the same id, across a restore.
//
// Without restores, an entity born before the last poll is the one that the poll saw. A restore breaks that: it can
// bring back an id's earlier life, or one from another line of play. So once a world has a snapshot, views record births.

import { wordColumn } from '../../storage/entities/page.js';
import { Lane } from '../../storage/layout/clusters.js';
import type { Store } from '../../storage/store.js';
import type { Seen } from './seen.js';

export class Births {
  /** In the order of `Seen.ids`. */
  private stamps = new Int32Array(0);
  private rebasedBy = 0;
  /** The id and the time of birth of each entity that left at the last poll, in case that is taken back. */
  private readonly ofLeavers: number[] = [];

  beginPoll(): void {
    if (this.ofLeavers.length > 0) this.ofLeavers.length = 0;
  }

  /** `index` is the leaver's place in `Seen.ids`. */
  noteLeaver(id: number, index: number): void {
    this.ofLeavers.push(id, this.stamps[index] + this.rebasedBy);
  }

  /** Goes back to before the last poll, when the view saw `ids`. Call it before `seen` goes back. */
  takeBack(seen: Seen, ids: readonly number[]): void {
    const { ofLeavers } = this;
    const stamps = this.lowered(seen, 0);
    for (let at = 0; at < ofLeavers.length; at += 2)
      stamps.set(ofLeavers[at], Math.max(ofLeavers[at + 1] - this.rebasedBy, 0));
    this.stamps = Int32Array.from(ids, (id) => stamps.get(id) ?? 0);
  }

  /** Call it when the view has just been brought up to date. */
  record({ arena: { i32 }, clock }: Store, seen: Seen): void {
    if (this.stamps.length !== seen.ids.length) this.stamps = new Int32Array(seen.ids.length);
    this.rebasedBy = clock.rebasedBy;
    seen.forEachSeen((index, cluster, lane) => {
      this.stamps[index] = i32[wordColumn(i32, cluster, Lane.bornAt) + lane];
    });
  }

  /** The stamp that each entity of the view would now have for its birth. */
  byId({ clock }: Store, seen: Seen): Map<number, number> {
    return this.lowered(seen, clock.rebasedBy - this.rebasedBy);
  }

  private lowered(seen: Seen, by: number): Map<number, number> {
    const births = new Map<number, number>();
    seen.forEachSeen((at) => births.set(seen.ids.get(at), Math.max(this.stamps[at] - by, 0)));
    return births;
  }
}
