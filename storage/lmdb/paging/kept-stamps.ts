// Stamps are not saved, so a loaded entity has the stamp 0. That is wrong only for a reader that last looked
// before the entity was written. While there is such a reader, an evicted region's stamps are kept here.
//
// A walk may need the stamps of any entity, but only until the next tick. An observer may poll at any later time, but
// needs only those of the entities that it saw, since any other enters its view whatever its stamps are.

import { firstIdOf, idAt, wordColumn } from '../../entities/page.js';
import { STAMP_COLUMNS } from '../../entities/stamps.js';
import { Cluster, Lane, Recent } from '../../layout/clusters.js';
import { hasLane } from '../../layout/lanes.js';
import type { Viewer } from '../../space/eviction.js';
import type { Store } from '../../store.js';
import { LaneList } from '../format/lane-list.js';
import { type Placed, PlaneMap } from '../format/plane-map.js';
import type { Region } from '../format/region.js';

/** The stamps of fewer entities than this are not worth comparing with what the observers saw. */
const MIN_ENTITIES_TO_PRUNE = 4096;

interface KeptCluster {
  readonly ids: readonly number[];
  /** For each column, a stamp for each entity; or `~stamp` once, if they all have the same. */
  readonly stamps: readonly number[];
}

interface Kept extends Placed<Kept> {
  readonly writtenAt: number;
  readonly rebasedBy: number;
  /** By a cluster's first id. */
  readonly byCluster: Map<number, KeptCluster>;
}

/** The header's share of a stamp column, or 0. */
function recentOf(offset: number): number {
  return offset === Lane.arrivedAt ? Cluster.arrivals : offset === Lane.changedAt ? Cluster.changes : 0;
}

export class KeptStamps {
  private readonly store: Store;
  private readonly regions = new PlaneMap<Kept>();
  private readonly lanes = new LaneList();
  /** No reader last looked before this time. */
  private horizon = 0;
  /** How many entities `keep` has taken since `prune` last ran. */
  private entitiesAdded = 0;
  private pruneAfter = MIN_ENTITIES_TO_PRUNE;

  constructor(store: Store) {
    this.store = store;
  }

  has(space: number, x: number, y: number): boolean {
    return this.regions.get(space, x, y) !== undefined;
  }

  /** Call it before evicting. No walk or queued command looked before `walkHorizon`. */
  discardUnneeded(walkHorizon: number, viewers: readonly Viewer[]): void {
    const horizon = viewers.reduce((earliest, { polledAt }) => Math.min(earliest, polledAt), walkHorizon);
    const hasAdvanced = horizon > this.horizon;
    this.horizon = horizon;
    for (const kept of hasAdvanced ? this.regions.values() : []) {
      if (kept.writtenAt > horizon) continue;
      for (const { ids } of kept.byCluster.values()) this.forgetJumps(ids);
      this.regions.delete(kept);
    }
    if (this.entitiesAdded > this.pruneAfter) this.prune(walkHorizon, viewers);
  }

  keep({ space, x, y, writtenAt }: Region, clusters: readonly number[]): void {
    if (writtenAt <= this.horizon || clusters.length === 0) return;
    const byCluster = new Map(clusters.map((cluster) => [this.idOf(cluster), this.read(cluster)]));
    for (const { ids } of byCluster.values()) this.entitiesAdded += ids.length;
    this.regions.add({ space, x, y, writtenAt, rebasedBy: this.store.clock.rebasedBy, byCluster, sibling: undefined });
  }

  restore(region: Region, clusters: readonly number[]): void {
    const kept = this.regions.get(region.space, region.x, region.y);
    if (kept === undefined) return;
    this.regions.delete(kept);
    region.writtenAt = kept.writtenAt;
    const lowered = this.store.clock.rebasedBy - kept.rebasedBy;
    for (const cluster of clusters) {
      const stamps = kept.byCluster.get(this.idOf(cluster))?.stamps;
      if (stamps !== undefined) this.write(cluster, stamps, lowered);
    }
  }

  /** Makes every entity of a cluster look as if it was spawned at that time. */
  renew(cluster: number, time: number): void {
    const { store } = this;
    const stamps = STAMP_COLUMNS.map(() => ~Math.max(store.clock.stampOf(time), 0));
    this.write(cluster, stamps, 0);
  }

  clear(): void {
    this.regions.clear();
  }

  /** Teleport marks stay for as long as stamps do. An id that is in memory has been given to another entity since. */
  private forgetJumps(ids: readonly number[]): void {
    const { jumps, directory } = this.store;
    if (!jumps.isEmpty) for (const id of ids) if (directory.liveEntry(id) === 0) jumps.forget(id);
  }

  /** Keeps only the clusters that some reader needs. It runs again once as many entities were added as it had to read. */
  private prune(walkHorizon: number, viewers: readonly Viewer[]): void {
    const regions = this.regions.values();
    const newestWrite = regions.reduce((newest, { writtenAt }) => Math.max(newest, writtenAt), 0);
    const earliestPollById = new Map<number, number>();
    let entitiesRead = 0;
    // Any stamp that is later than this may be needed.
    let horizon = walkHorizon;
    for (const viewer of viewers) {
      if (viewer.polledAt >= newestWrite) continue;
      const ids = viewer.listIds();
      if (ids === undefined) horizon = Math.min(horizon, viewer.polledAt);
      for (const id of ids ?? []) {
        earliestPollById.set(id, Math.min(earliestPollById.get(id) ?? Infinity, viewer.polledAt));
        entitiesRead++;
      }
    }
    let entitiesLeft = 0;
    for (const kept of regions) {
      const { writtenAt, byCluster } = kept;
      const wasSeenBeforeWrite = (id: number): boolean => (earliestPollById.get(id) ?? Infinity) < writtenAt;
      for (const [firstId, { ids }] of byCluster) {
        if (writtenAt > horizon || ids.some(wasSeenBeforeWrite)) entitiesLeft += ids.length;
        else {
          this.forgetJumps(ids);
          byCluster.delete(firstId);
        }
      }
      if (byCluster.size === 0) this.regions.delete(kept);
    }
    this.entitiesAdded = 0;
    this.pruneAfter = Math.max(entitiesRead, entitiesLeft, MIN_ENTITIES_TO_PRUNE);
  }

  private idOf(cluster: number): number {
    return firstIdOf(this.store.arena, cluster);
  }

  private read(cluster: number): KeptCluster {
    const { i32 } = this.store.arena;
    this.lanes.read(i32, cluster);
    const lanes = Array.from(this.lanes.lanes.subarray(0, this.lanes.count));
    const seen = this.store.clock.stampOf(this.horizon);
    const columns = STAMP_COLUMNS.flatMap((offset) => {
      const recent = cluster + recentOf(offset);
      const stamps = lanes.map((lane) => {
        const isRecent =
          recent !== cluster && hasLane(i32[recent + Recent.lanesLow], i32[recent + Recent.lanesHigh], lane);
        const stamp = i32[isRecent ? recent + Recent.latestAt : wordColumn(i32, cluster, offset) + lane];
        return stamp > seen ? stamp : 0;
      });
      return stamps.every((stamp) => stamp === stamps[0]) ? [~stamps[0]] : stamps;
    });
    return { ids: lanes.map((lane) => idAt(this.store.arena, cluster, lane)), stamps: columns };
  }

  private write(cluster: number, stamps: readonly number[], lowered: number): void {
    const { i32 } = this.store.arena;
    this.lanes.read(i32, cluster);
    const { lanes, count } = this.lanes;
    let at = 0;
    for (const offset of STAMP_COLUMNS) {
      const isShared = stamps[at] < 0;
      let newest = 0;
      for (let row = 0; row < count; row++) {
        const stamp = Math.max((isShared ? ~stamps[at] : stamps[at + row]) - lowered, 0);
        i32[wordColumn(i32, cluster, offset) + lanes[row]] = stamp;
        newest = Math.max(newest, stamp);
      }
      if (recentOf(offset) !== 0) i32[cluster + recentOf(offset) + Recent.olderAt] = newest;
      at += isShared ? 1 : count;
    }
  }
}
