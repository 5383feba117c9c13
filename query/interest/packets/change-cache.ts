// The changes that have been encoded at the present clock time. It lies outside the arena, one for each thread.
// Observers that last polled at the same time form a cohort, and share entries; one that lags has its own.

import type { Store } from '../../../storage/store.js';
import { ClusterMap } from '../../scan/cluster-map.js';
import { ClusterChanges } from './cluster-changes.js';
import type { WireTables } from './wire-table.js';
import type { Writer } from './writer.js';

/** A cohort's number goes in the low bits of a cluster's address, which are zero. */
const MAX_COHORTS = 16;

export class ChangeCache {
  private readonly store: Store;
  private readonly tables: WireTables;
  /** Holds the moves and records that entries point to. */
  private readonly out: Writer;
  private readonly byCluster = new ClusterMap();
  /** Kept for reuse; only the first `entryCount` are valid. */
  private readonly entries: ClusterChanges[] = [];
  private entryCount = 0;
  private time = 0;
  /** The stamp of each cohort's last poll. */
  private readonly cohorts: number[] = [];
  private cohort = 0;

  constructor(store: Store, tables: WireTables, out: Writer) {
    this.store = store;
    this.tables = tables;
    this.out = out;
  }

  /** Makes `get` answer for an observer that last polled at this time. */
  lookBackTo(time: number): void {
    const { clock } = this.store;
    const { cohorts } = this;
    const since = clock.stampOf(time);
    if (this.time === clock.now && cohorts[this.cohort] === since) return;
    if (this.time !== clock.now || (cohorts.length === MAX_COHORTS && !cohorts.includes(since))) this.clear();
    if (!cohorts.includes(since)) cohorts.push(since);
    this.cohort = cohorts.indexOf(since);
  }

  get(cluster: number): ClusterChanges {
    const known = this.byCluster.get(cluster | this.cohort);
    return known >= 0 ? this.entries[known] : this.add(cluster);
  }

  private add(cluster: number): ClusterChanges {
    if (this.entryCount === this.entries.length) this.entries.push(new ClusterChanges());
    const changes = this.entries[this.entryCount];
    changes.encode(this.store, this.tables.of(cluster), cluster, this.cohorts[this.cohort], this.out);
    this.byCluster.add(cluster | this.cohort, this.entryCount++);
    return changes;
  }

  private clear(): void {
    this.byCluster.reset(this.entryCount);
    this.out.clear();
    this.entryCount = this.cohorts.length = 0;
    this.time = this.store.clock.now;
  }
}
