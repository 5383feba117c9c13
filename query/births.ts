// Tells the entity that an observer saw from another with the same id, across a restore.
//
// Without restores, an entity born before the last poll is the one that the poll saw. A restore breaks that: it can
// bring back an id's earlier life, or one from another line of play. So once a world has a snapshot, views record births.

import { nextLane } from '../storage/lanes.js';
import { Lane, Limit } from '../storage/layout.js';
import { wordColumn } from '../storage/page.js';
import type { Store } from '../storage/store.js';
import { Entry, type Seen } from './seen.js';

export class Births {
  /** In the order of `Seen.ids`. */
  private stamps = new Int32Array(0);
  private rebasedBy = 0;

  /** Call it when the view has just been brought up to date. */
  record({ arena: { i32 }, clock }: Store, { entries, entriesLength, ids }: Seen): void {
    if (this.stamps.length !== ids.length) this.stamps = new Int32Array(ids.length);
    this.rebasedBy = clock.rebasedBy;
    for (let entry = 0; entry < entriesLength; entry += Entry.words) {
      let at = entries[entry + Entry.firstId];
      const bornAt = wordColumn(i32, entries[entry + Entry.cluster], Lane.bornAt);
      const low = entries[entry + Entry.low];
      const high = entries[entry + Entry.high];
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        this.stamps[at++] = i32[bornAt + lane];
      }
    }
  }

  /** The stamp that each entity of the view would now have for its birth. */
  byId({ clock }: Store, seen: Seen): Map<number, number> {
    const lowered = clock.rebasedBy - this.rebasedBy;
    const births = new Map<number, number>();
    seen.forEachSlot((at) => births.set(seen.ids[at], Math.max(this.stamps[at] - lowered, 0)));
    return births;
  }
}
