// The tracks of every table, and which lanes of each cluster have been compared with them since they were written.

import { grown } from '../../../storage/base/arrays.js';
import { idAt } from '../../../storage/entities/page.js';
import { Cluster, Limit } from '../../../storage/layout/clusters.js';
import { hasLane, nextLane } from '../../../storage/layout/lanes.js';
import type { Archetype } from '../../../storage/schema/archetype.js';
import type { Store } from '../../../storage/store.js';
import { ClusterMap } from '../../scan/cluster-map.js';
import { Refresher } from './refresh.js';
import { Tracks } from './tracks.js';
import { WireTable } from './wire-table.js';

/** Records of clusters that are gone are dropped, with all others, once there are this many more than tracks. */
const SPARE_RECORDS = 1024;

export class TrackBook {
  private readonly store: Store;
  private readonly byOrdinal: (Tracks | undefined)[] = [];
  private readonly recordOf = new ClusterMap();
  private readonly refresher: Refresher;
  private rebasedBy = 0;
  private recordCount = 0;
  private mostRecords = SPARE_RECORDS;
  /** By record: the lanes that were up to date, as a low and a high word; the time of that; and each lane's slot. */
  private freshLanes = new Int32Array(0);
  private freshAt = new Float64Array(0);
  private slots = new Int32Array(0);

  constructor(store: Store) {
    this.store = store;
    this.refresher = new Refresher(store);
    this.recordOf.reset(0);
  }

  /** An upgrade that changes what replicas get starts new tracks. */
  of({ original: archetype }: Archetype): Tracks {
    const known = this.byOrdinal[archetype.ordinal];
    if (known?.table.archetype === archetype) return known;
    const table = new WireTable(archetype);
    const tracks = known?.table.signature === table.signature ? known : new Tracks(this.store, table);
    tracks.table = table;
    this.byOrdinal[archetype.ordinal] = tracks;
    return tracks;
  }

  /** Call it before each packet. */
  catchUpWithClock(): void {
    if (this.rebasedBy === this.store.clock.rebasedBy) return;
    this.rebasedBy = this.store.clock.rebasedBy;
    for (const tracks of this.byOrdinal) tracks?.catchUpWithClock();
  }

  /** Brings the tracks of some lanes up to date, unless another observer has. Returns the cluster's record. */
  refresh(tracks: Tracks, cluster: number, low: number, high: number): number {
    const known = this.recordOf.get(cluster);
    const record = known >= 0 ? known : this.add(cluster);
    const { freshLanes } = this;
    const wasLow = freshLanes[record * 2];
    const wasHigh = freshLanes[record * 2 + 1];
    if (this.freshAt[record] !== this.store.clock.now) this.dropWritten(record, cluster);
    if (this.store.isPersistent) this.dropReplaced(tracks, record, cluster, low, high);
    // Other observers are likely to ask for the lanes that they asked for before, and one pass costs less than several.
    const { i32 } = this.store.arena;
    const staleLow = (low | (wasLow & i32[cluster + Cluster.occupancyLow])) & ~freshLanes[record * 2];
    const staleHigh = (high | (wasHigh & i32[cluster + Cluster.occupancyHigh])) & ~freshLanes[record * 2 + 1];
    if ((staleLow | staleHigh) === 0) return record;
    const { refresher } = this;
    refresher.refresh(tracks, cluster, staleLow, staleHigh, this.slots, record * Limit.lanes);
    freshLanes[record * 2] |= staleLow & ~refresher.untrackedLow;
    freshLanes[record * 2 + 1] |= staleHigh & ~refresher.untrackedHigh;
    return record;
  }

  /** Holds the track of a lane that has just been refreshed, making one if there is none, and returns its slot. */
  acquire(tracks: Tracks, record: number, cluster: number, lane: number): number {
    const slot = this.slots[record * Limit.lanes + lane];
    const isFresh = hasLane(this.freshLanes[record * 2], this.freshLanes[record * 2 + 1], lane);
    // A track may have been released since its lane was refreshed.
    if (isFresh && tracks.idOf(slot) === idAt(this.store.arena, cluster, lane)) return tracks.retain(slot);
    return tracks.acquire(cluster, lane);
  }

  private dropWritten(record: number, cluster: number): void {
    const { clock, changes, arrivals } = this.store;
    const { freshLanes, freshAt } = this;
    const since = clock.stampOf(freshAt[record]);
    const wasRestored = clock.restoredAt > freshAt[record] || since < 0;
    freshAt[record] = clock.now;
    if (wasRestored) {
      freshLanes[record * 2] = freshLanes[record * 2 + 1] = 0;
      return;
    }
    changes.findAfter(cluster, since);
    arrivals.findAfter(cluster, since);
    freshLanes[record * 2] &= ~(changes.low | arrivals.low);
    freshLanes[record * 2 + 1] &= ~(changes.high | arrivals.high);
  }

  /** A cluster that is loaded from disk has old stamps, and may have the address of one that was evicted. */
  private dropReplaced(tracks: Tracks, record: number, cluster: number, askedLow: number, askedHigh: number): void {
    const { freshLanes, slots } = this;
    const low = askedLow & freshLanes[record * 2];
    const high = askedHigh & freshLanes[record * 2 + 1];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      if (tracks.idOf(slots[record * Limit.lanes + lane]) !== idAt(this.store.arena, cluster, lane)) {
        freshLanes[record * 2 + (lane >> 5)] &= ~(1 << lane);
      }
    }
  }

  private add(cluster: number): number {
    if (this.recordCount >= this.mostRecords) this.sweep();
    const record = this.recordCount++;
    if (record === this.freshAt.length) {
      this.freshAt = grown(this.freshAt, 16);
      this.freshLanes = grown(this.freshLanes, this.freshAt.length * 2);
      this.slots = grown(this.slots, this.freshAt.length * Limit.lanes);
    }
    this.freshLanes[record * 2] = this.freshLanes[record * 2 + 1] = 0;
    this.recordOf.add(cluster, record);
    return record;
  }

  private sweep(): void {
    const trackCount = this.byOrdinal.reduce((sum, tracks) => sum + (tracks?.slotById.size ?? 0), 0);
    this.mostRecords = trackCount + SPARE_RECORDS;
    if (this.recordCount < this.mostRecords) return;
    this.recordOf.reset(0);
    this.recordCount = 0;
  }
}
