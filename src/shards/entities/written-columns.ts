// Which columns of each cluster may have changed since the feeds last looked. Most writes only move an entity, so this
// spares the feeds a comparison of every field of every ghost.

import { Cluster } from '../../../storage/layout/clusters.js';
import { ALL_COLUMNS } from '../../../storage/schema/archetype.js';
import type { Store } from '../../../storage/store.js';

/** Clusters share slots by their address, which can only cause more comparisons. */
const SLOTS = 4096;

function slotOf(cluster: number): number {
  return (cluster >> Cluster.wordBits) & (SLOTS - 1);
}

export class WrittenColumns {
  private readonly store: Store;
  private readonly bySlot = new Int32Array(SLOTS);
  /** The clock's time at the last `clear`. */
  private clearedAt = 0;

  constructor(store: Store) {
    this.store = store;
  }

  note(cluster: number, columns: number): void {
    this.bySlot[slotOf(cluster)] |= columns;
  }

  /** The `Column.bit`s for some lanes, apart from coordinates. An entity that is new to its lane may have any change. */
  of(cluster: number, low: number, high: number): number {
    const { arrivals, clock } = this.store;
    arrivals.findAfter(cluster, clock.stampOf(this.clearedAt));
    return (arrivals.low & low) | (arrivals.high & high) ? ALL_COLUMNS : this.bySlot[slotOf(cluster)];
  }

  clear(): void {
    this.bySlot.fill(0);
    this.clearedAt = this.store.clock.read();
  }
}
