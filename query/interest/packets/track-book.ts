// The tracks of every table, and which lanes of each cluster have been compared with them since they were written.

import { grown } from '../../../storage/base/arrays.js';
import { mayHaveFieldWriteAfter } from '../../../storage/entities/field-writes.js';
import { rareWritesOf } from '../../../storage/entities/rare-writes.js';
import { Cluster, Recent } from '../../../storage/layout/clusters.js';
import type { Archetype } from '../../../storage/schema/archetype.js';
import type { Store } from '../../../storage/store.js';
import { ClusterMap } from '../../scan/cluster-map.js';
import type { Concealment } from './concealment.js';
import { Copy } from './layout.js';
import type { PacketMemory } from './memory.js';
import { matchLanes, updateLanes } from './refresh.js';
import { Tracks } from './tracks.js';
import { WireTable } from './wire-table.js';

/** Records of clusters that are gone are dropped, with all others, once there are this many more than tracks. */
const SPARE_RECORDS = 1024;

/** What is known of one cluster. */
const enum Known {
  /** f64: the clock's time at which the fresh lanes were up to date. */
  freshAt = 0,
  freshLow = 2,
  freshHigh = 3,
  /** The cluster's count of rare writes at that time. */
  rareWrites = 4,
  /** The address of its shadow, and how many lanes that has. */
  shadow = 5,
  capacity = 6,
  words = 8,
}

const RECORD_SHIFT = 3;

export class TrackBook {
  private readonly store: Store;
  private readonly memory: PacketMemory;
  private readonly concealment: Concealment;
  private readonly byOrdinal: (Tracks | undefined)[] = [];
  private readonly recordOf = new ClusterMap();
  private rebasedBy = 0;
  private recordCount = 0;
  private mostRecords = SPARE_RECORDS;
  private records = new Int32Array(0);
  private times = new Float64Array(0);
  /** For each record, whose copies its shadow has. */
  private readonly owners: (Tracks | undefined)[] = [];

  constructor(store: Store, memory: PacketMemory, concealment: Concealment) {
    this.store = store;
    this.memory = memory;
    this.concealment = concealment;
    this.recordOf.reset(0);
  }

  /** An upgrade that changes what replicas get starts new tracks. */
  of({ original: archetype }: Archetype): Tracks {
    const known = this.byOrdinal[archetype.ordinal];
    if (known?.table.archetype === archetype) return known;
    const table = new WireTable(archetype);
    const tracks =
      known?.table.signature === table.signature ? known : new Tracks(this.store, this.memory, this.concealment, table);
    tracks.upgrade(table);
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
    const { records, store } = this;
    const { i32 } = store.arena;
    const freshAt = this.times[record >> 1];
    const writtenAt = Math.max(
      i32[cluster + Cluster.changes + Recent.latestAt],
      i32[cluster + Cluster.arrivals + Recent.latestAt],
    );
    const isCurrent =
      writtenAt <= freshAt - this.rebasedBy &&
      store.clock.restoredAt <= freshAt &&
      records[record + Known.rareWrites] === rareWritesOf(i32, cluster) &&
      this.owners[record >> RECORD_SHIFT] === tracks;
    const stale = (low & ~records[record + Known.freshLow]) | (high & ~records[record + Known.freshHigh]);
    if (!isCurrent || stale !== 0) this.refreshStale(tracks, record, cluster, low, high);
    return record;
  }

  /** Holds the track of a lane that has just been refreshed, making one if there is none, and returns it. */
  acquire(tracks: Tracks, record: number, cluster: number, lane: number): number {
    const copy = this.records[record + Known.shadow] + lane * tracks.copies.words;
    return tracks.retain(this.memory.i32[copy + Copy.track] || tracks.create(cluster, lane, copy));
  }

  private refreshStale(tracks: Tracks, record: number, cluster: number, low: number, high: number): void {
    const { records, store } = this;
    const { clock, changes, arrivals } = store;
    const { i32 } = store.arena;
    const freshAt = this.times[record >> 1];
    const since = clock.stampOf(freshAt);
    const fits =
      this.owners[record >> RECORD_SHIFT] === tracks &&
      records[record + Known.capacity] >= i32[cluster + Cluster.capacity];
    if (!fits) this.replaceShadow(record, tracks, i32[cluster + Cluster.capacity]);
    const wasLow = records[record + Known.freshLow] & i32[cluster + Cluster.occupancyLow];
    const wasHigh = records[record + Known.freshHigh] & i32[cluster + Cluster.occupancyHigh];
    // A load is a rare write, since the cluster has old stamps and may have the address of one that was evicted.
    const hasRareWrites = records[record + Known.rareWrites] !== rareWritesOf(i32, cluster);
    const trusted = hasRareWrites || clock.restoredAt > freshAt || since < 0 ? 0 : -1;
    changes.findAfter(cluster, since);
    arrivals.findAfter(cluster, since);
    // The lanes that surely hold the same entities as before, with the same strings and no teleport.
    const sameLow = wasLow & trusted & ~arrivals.low;
    const sameHigh = wasHigh & trusted & ~arrivals.high;
    // Other observers are likely to ask for the lanes that they asked for before, and one pass costs less than several.
    const wantedLow = low | wasLow;
    const wantedHigh = high | wasHigh;
    const staleLow = wantedLow & ~(sameLow & ~changes.low);
    const staleHigh = wantedHigh & ~(sameHigh & ~changes.high);
    if ((staleLow | staleHigh) !== 0) {
      const place = { tracks, cluster, shadow: records[record + Known.shadow] };
      const [newLow, newHigh] = [staleLow & ~sameLow, staleHigh & ~sameHigh];
      // An entity that has come to a lane may have had a field written in its old cluster.
      const hasMatchedTracks = (newLow | newHigh) !== 0 && matchLanes(store, place, newLow, newHigh);
      const onlyMoved = !hasMatchedTracks && !mayHaveFieldWriteAfter(store.arena, clock, cluster, since);
      updateLanes(store, place, staleLow, staleHigh, onlyMoved);
    }
    this.times[record >> 1] = clock.now;
    records[record + Known.freshLow] = wantedLow;
    records[record + Known.freshHigh] = wantedHigh;
    records[record + Known.rareWrites] = rareWritesOf(i32, cluster);
  }

  /** Gives a record an empty shadow for some tracks, or none. */
  private replaceShadow(record: number, tracks: Tracks | undefined, capacity: number): void {
    const { records, memory } = this;
    const shadow = records[record + Known.shadow];
    const copies = this.owners[record >> RECORD_SHIFT]?.copies;
    if (copies !== undefined) {
      for (let lane = 0; lane < records[record + Known.capacity]; lane++) copies.moveOut(shadow + lane * copies.words);
      memory.free(shadow, records[record + Known.capacity] * copies.words);
    }
    this.owners[record >> RECORD_SHIFT] = undefined;
    records[record + Known.freshLow] = records[record + Known.freshHigh] = 0;
    if (tracks === undefined) return;
    records[record + Known.shadow] = memory.allocate(capacity * tracks.copies.words);
    records[record + Known.capacity] = capacity;
    this.owners[record >> RECORD_SHIFT] = tracks;
  }

  private add(cluster: number): number {
    if (this.recordCount >= this.mostRecords) this.sweep();
    const record = this.recordCount * Known.words;
    if (record === this.records.length) {
      this.records = grown(this.records, 16 * Known.words);
      this.times = new Float64Array(this.records.buffer);
    }
    this.owners[this.recordCount] = undefined;
    this.recordCount++;
    this.recordOf.add(cluster, record);
    return record;
  }

  private sweep(): void {
    const trackCount = this.byOrdinal.reduce((sum, tracks) => sum + (tracks?.byId.size ?? 0), 0);
    this.mostRecords = trackCount + SPARE_RECORDS;
    if (this.recordCount < this.mostRecords) return;
    for (let at = 0; at < this.recordCount; at++) this.replaceShadow(at * Known.words, undefined, 0);
    this.recordOf.reset(0);
    this.recordCount = 0;
  }
}
