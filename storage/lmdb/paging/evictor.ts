// Keeps the clean regions within the budget. It goes round them in a queue, and passes over those that were used since
// its last visit. A call evicts only a slice more than was just loaded, so that no call stalls. Ticks and checkpoints
// evict the rest, a slice at a time.

import { isEmpty } from '../../entities/page.js';
import { Level } from '../../layout/grid.js';
import type { SummaryFilter } from '../../space/cold-land.js';
import type { Store } from '../../store.js';
import { pageBytesOf } from '../format/clusters-in-memory.js';
import { REGION_BYTES, type Region } from '../format/region.js';
import type { RowLog } from '../saving/row-log.js';
import type { Readers } from './readers.js';
import { RegionRange } from './region-range.js';
import type { Regions } from './regions.js';

/** The rest of the budget goes on gaps in the heap, on maps as they double, and on garbage. */
const SHARE_FOR_REGIONS = 0.7;
const SLACK = 1 / 8;
/** Takes about 2 ms to evict. */
const SLICE_BYTES = 2 ** 20;
/** While pinned regions keep it over the budget, it looks again after this many ticks. */
const TICKS_BETWEEN_CHECKS = 16;
const MIN_SHED_BYTES = 2 ** 15;
/** A page that `openCluster` has lent stays until the next write, or until this many others have been lent. */
const LENT_PAGES = 16;

type Pinned = Set<Region | undefined>;

/** False if a change feed sees nothing in a region. A write that changes this would load it first. */
function mayHoldFor({ spaces }: Store, { space: id, x, y }: Region, filter: SummaryFilter): boolean {
  const space = spaces.withId(id);
  return space !== undefined && space.parkedFrom === undefined && space.grid.mayHold(x, y, Level.region, filter);
}

export class Evictor {
  private readonly store: Store;
  private readonly regions: Regions;
  private readonly readers: Readers;
  private readonly log: RowLog;
  private readonly budget: number;
  /** Above the budget while pinned regions keep the total there. */
  private threshold: number;
  /** How far below the budget it goes, so that it runs seldom. */
  private readonly slack: number;
  private checkedAtBytes = 0;
  private checkedAtAdded = 0;
  /** Whether the last check stopped with more to evict. */
  private hasBacklog = false;
  private loadsBeforeSearch = 0;
  private shedAboveBytes = 0;
  private readonly lent: Region[] = [];

  constructor(store: Store, regions: Regions, readers: Readers, log: RowLog, budget: number) {
    this.log = log;
    this.store = store;
    this.regions = regions;
    this.readers = readers;
    this.budget = this.threshold = budget * SHARE_FOR_REGIONS;
    this.slack = Math.min(this.budget * SLACK, SLICE_BYTES / 2);
  }

  trim(): void {
    if (this.regions.cleanBytes !== this.checkedAtBytes || this.readers.hasManyWaiting)
      this.check(this.regions.lastLoaded, SLICE_BYTES);
  }

  /** `trim` spares the region that was loaded last, or one larger than the budget would be loaded for every call. */
  trimThoroughly(): void {
    this.reconsider();
    this.check(undefined, Infinity);
  }

  /** A slice of `trimThoroughly`. True if there is more to evict. */
  trimSlice(): boolean {
    this.reconsider();
    this.check(undefined, SLICE_BYTES);
    return this.hasBacklog;
  }

  afterTick(): void {
    this.regions.afterTick();
    if (this.hasBacklog || this.store.ticks % TICKS_BETWEEN_CHECKS === 0) this.trimSlice();
  }

  beginSearch(): void {
    this.loadsBeforeSearch = this.regions.loads;
    this.shedAboveBytes = this.regions.cleanBytes + Math.max(this.budget * SLACK, MIN_SHED_BYTES);
  }

  shed(): void {
    if (this.regions.cleanBytes > this.shedAboveBytes) this.shedPassed();
  }

  /** Something that was pinned may no longer be. */
  reconsider(): void {
    this.threshold = this.budget;
    this.checkedAtBytes = -1;
  }

  lend(region: Region): void {
    if (!this.lent.includes(region) && this.lent.push(region) > LENT_PAGES) this.lent.shift();
  }

  endLoans(): void {
    if (this.lent.length === 0) return;
    this.lent.length = 0;
    this.reconsider();
  }

  /** All that is in the arena, and how much of it could be evicted. */
  measure(): { residentBytes: number; evictableBytes: number } {
    const { store, regions } = this;
    const perEntity = this.directoryBytesPerEntity;
    const regionBytes = (regions.grid.size + regions.oversized.size) * REGION_BYTES;
    let residentBytes = store.directory.bytes + store.blobs.heapBytes + regionBytes;
    for (const table of store.tables) residentBytes += pageBytesOf(store, store.clusters.list(table));
    const pinned = this.findPinned(this.readers.knownClusters());
    const evictable = regions.grid.values().filter((region) => this.isEvictable(region, pinned));
    const evictableBytes = evictable.reduce((sum, { bytes, entities }) => sum + bytes + entities * perEntity, 0);
    return { residentBytes, evictableBytes: Math.min(Math.round(evictableBytes), residentBytes) };
  }

  /** Ids that lie far apart cost more than their entities' pages, so the directory counts too. */
  private get directoryBytesPerEntity(): number {
    return this.store.directory.bytes / Math.max(this.store.size - this.regions.coldEntities, 1);
  }

  /** What counts against the budget. */
  private get cleanBytes(): number {
    return this.regions.cleanBytes + this.regions.cleanEntities * this.directoryBytesPerEntity + this.log.borrowedBytes;
  }

  private check(spared: Region | undefined, sliceBytes: number): void {
    const { store, regions, readers, budget } = this;
    store.clock.flushWrites();
    const allowedBytes = sliceBytes + 2 * (regions.addedBytes - this.checkedAtAdded);
    if (this.cleanBytes > this.threshold) {
      store.clock.notifyWatchers();
      const known = readers.knownClusters();
      regions.keptStamps.discardUnneeded(readers.walkHorizon(), readers.observers.viewers());
      this.evictInTurn(this.findPinned(known).add(spared), allowedBytes);
      this.threshold = Math.max(budget, this.cleanBytes + this.slack);
      readers.recycleHeaders(known);
    } else {
      this.hasBacklog &&= this.cleanBytes > budget;
      if (readers.hasManyWaiting) readers.recycleHeaders(readers.knownClusters());
    }
    this.checkedAtBytes = regions.cleanBytes;
    this.checkedAtAdded = regions.addedBytes;
  }

  private evictInTurn(pinned: Pinned, allowedBytes: number): void {
    const { regions } = this;
    const { evictionQueue } = regions;
    const endBytes = regions.cleanBytes - allowedBytes;
    this.hasBacklog = false;
    for (const [region, joinedAt] of evictionQueue) {
      if (!this.isEvictable(region, pinned)) continue;
      if (this.cleanBytes <= this.budget - this.slack) return;
      this.hasBacklog = regions.cleanBytes <= endBytes;
      if (this.hasBacklog) return;
      if (region.usedAt <= joinedAt) regions.evict(region);
      else {
        // It was used since it was queued, so it moves to the back, where this loop will meet it again.
        evictionQueue.delete(region);
        evictionQueue.set(region, regions.loads);
      }
    }
  }

  private shedPassed(): void {
    const { regions, readers, loadsBeforeSearch } = this;
    if (this.cleanBytes > this.budget && !regions.sharing?.isShared) {
      // The last is spared, as in `trim`.
      const passed = regions.grid
        .values()
        .filter((region) => region.cameAt > loadsBeforeSearch && region !== regions.lastLoaded);
      readers.destroyUnknown(() => {
        for (const region of passed) regions.evict(region);
      });
    }
    this.beginSearch();
    this.loadsBeforeSearch = loadsBeforeSearch;
  }

  private isEvictable(region: Region, pinned: Pinned): boolean {
    return !region.isDirty && !pinned.has(region) && !this.regions.isBusy(region);
  }

  /** The regions that readers need. */
  private findPinned(known: ReadonlySet<number>): Pinned {
    const { store, regions } = this;
    const pinned: Pinned = new Set(this.lent);
    for (const cluster of known) if (!isEmpty(store.arena.i32, cluster)) pinned.add(regions.of(cluster));
    for (const surroundings of this.readers.observers.pinnedAreas()) {
      const { filter } = surroundings;
      if (filter !== undefined) {
        for (const region of regions.evictionQueue.keys()) if (mayHoldFor(store, region, filter)) pinned.add(region);
        continue;
      }
      const range = new RegionRange(store, surroundings);
      if (range.size <= regions.grid.size)
        range.forEach((x, y) => void pinned.add(regions.grid.get(range.space, x, y)));
      else for (const region of regions.evictionQueue.keys()) if (range.includes(region)) pinned.add(region);
    }
    return pinned;
  }
}
