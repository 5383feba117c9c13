// A worker's `Eviction`. It evicts nothing: it collects what its observers and walks hold, for the owner to keep.

import { findClusterById } from '../../storage/space/cold-land.js';
import type { ClusterHolder, Eviction, Surroundings, Viewer } from '../../storage/space/eviction.js';
import type { Store } from '../../storage/store.js';
import { type OwnerLine, refuseWrite } from './owner-line.js';
import { hasEvictions, type LandState, NO_AREA, Pin, type PinReport, RELEASED, WALKS_KEY } from './protocol.js';

const MIN_HOLDER_LIMIT = 64;

interface Watched {
  readonly key: number;
  /** `RemoteEviction.evictions` at its last poll. */
  evictions: number;
}

export class RemoteEviction implements Eviction {
  /** Counts jobs, since each job reports the observers that it has polled. */
  round = 0;
  readonly destroyed = refuseWrite;
  private readonly store: Store;
  private readonly owner: OwnerLine;
  private readonly watched = new WeakMap<Viewer, Watched>();
  private readonly dropped = new FinalizationRegistry<number>((key) => this.released.push(key));
  private lastKey = WALKS_KEY;
  /** Counts the jobs that have followed an eviction. */
  private evictions = 0;
  /** The observers that were polled, and those that were released, since the last report. */
  private readonly polled = new Map<Viewer, Surroundings>();
  private readonly released: number[] = [];
  private readonly holders = new Set<ClusterHolder>();
  private holderLimit = MIN_HOLDER_LIMIT;

  constructor(store: Store, owner: OwnerLine) {
    this.store = store;
    this.owner = owner;
  }

  beginJob(state: LandState): void {
    this.round++;
    if (hasEvictions(state)) this.evictions++;
  }

  checkOpen(): void {}

  beginSearch(): void {}

  shed(): void {}

  trim(): void {
    this.owner.giveWay();
  }

  hold(holder: ClusterHolder): void {
    if (this.holders.size > this.holderLimit) this.forgetEndedWalks();
    this.holders.add(holder);
  }

  watch(viewer: Viewer, surroundings: Surroundings | undefined): void {
    const watched = this.watched.get(viewer) ?? this.add(viewer);
    // Entities that came into view may have been evicted since, and they are loaded with old stamps.
    if (watched.evictions !== this.evictions) viewer.isUnchanged = false;
    watched.evictions = this.evictions;
    if (surroundings !== undefined) this.polled.set(viewer, surroundings);
    else {
      this.polled.delete(viewer);
      this.released.push(watched.key);
    }
  }

  open(id: number): number {
    return findClusterById(this.store.arena, this.store.directory, id);
  }

  /** Call it at the end of a job. */
  report(): PinReport {
    const numbers: number[] = [];
    const add = (
      key: number,
      polledAt: number,
      area: Surroundings,
      holders?: Iterable<ClusterHolder | Viewer>,
    ): void => {
      const start = numbers.length;
      numbers.push(key, polledAt, area.space, area.minX, area.minY, area.maxX, area.maxY, RELEASED);
      if (holders === undefined) return;
      for (const holder of holders) holder.forEachCluster((cluster) => numbers.push(cluster));
      numbers[start + Pin.clusterCount] = numbers.length - start - Pin.clusters;
    };
    for (const [viewer, area] of this.polled)
      add((this.watched.get(viewer) as Watched).key, viewer.polledAt, area, [viewer]);
    this.polled.clear();
    for (const key of this.released.splice(0)) add(key, 0, NO_AREA);
    this.forgetEndedWalks();
    const aimedAt = [...this.holders].reduce((earliest, { activeSince }) => Math.min(earliest, activeSince), Infinity);
    add(WALKS_KEY, aimedAt, NO_AREA, this.holders.size > 0 ? this.holders : undefined);
    return Float64Array.from(numbers);
  }

  private add(viewer: Viewer): Watched {
    const watched = { key: ++this.lastKey, evictions: this.evictions };
    this.watched.set(viewer, watched);
    this.dropped.register(viewer, watched.key);
    return watched;
  }

  private forgetEndedWalks(): void {
    for (const holder of this.holders) if (holder.activeSince < 0) this.holders.delete(holder);
    this.holderLimit = Math.max(this.holders.size * 2, MIN_HOLDER_LIMIT);
  }
}
