// Keeps the clean regions within the budget, least recently used first. It goes some way below, so that it runs seldom.

import { isEmpty } from '../../entities/page.js';
import type { Store } from '../../store.js';
import { bytesOf } from '../format/clusters-in-memory.js';
import { REGION_BYTES, type Region } from '../format/region.js';
import type { Readers } from './readers.js';
import { RegionRange } from './region-range.js';
import type { Regions } from './regions.js';

/** The rest of the budget goes on gaps in the heap, on maps as they double, and on garbage. */
const SHARE_FOR_REGIONS = 0.7;
const SLACK = 1 / 8;
const MIN_SHED_BYTES = 2 ** 15;
/** A page that `openCluster` has lent stays until the next write, or until this many others have been lent. */
const LENT_PAGES = 16;

export class Evictor {
  private readonly store: Store;
  private readonly regions: Regions;
  private readonly readers: Readers;
  private readonly budget: number;
  /** Above the budget while pinned regions keep the total there. */
  private threshold: number;
  private checkedAtBytes = 0;
  private loadsBeforeSearch = 0;
  private shedAboveBytes = 0;
  private readonly lent: Region[] = [];

  constructor(store: Store, regions: Regions, readers: Readers, budget: number) {
    this.store = store;
    this.regions = regions;
    this.readers = readers;
    this.budget = this.threshold = budget * SHARE_FOR_REGIONS;
  }

  trim(): void {
    if (this.regions.cleanBytes !== this.checkedAtBytes || this.readers.hasManyWaiting)
      this.check(this.regions.lastLoaded);
  }

  /** `trim` spares the region that was loaded last, or one larger than the budget would be loaded for every call. */
  trimThoroughly(): void {
    this.reconsider();
    this.check(undefined);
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
    let residentBytes = store.directory.bytes + (regions.grid.size + regions.oversized.size) * REGION_BYTES;
    for (const table of store.tables) residentBytes += bytesOf(store, store.clusters.list(table));
    const evictable = this.findEvictable(this.readers.knownClusters());
    const evictableBytes = evictable.reduce((sum, { bytes, entities }) => sum + bytes + entities * perEntity, 0);
    return { residentBytes, evictableBytes: Math.min(Math.round(evictableBytes), residentBytes) };
  }

  /** Ids that lie far apart cost more than their entities' pages, so the directory counts too. */
  private get directoryBytesPerEntity(): number {
    return this.store.directory.bytes / Math.max(this.store.size - this.regions.coldEntities, 1);
  }

  private get cleanBytes(): number {
    return this.regions.cleanBytes + this.regions.cleanEntities * this.directoryBytesPerEntity;
  }

  private check(spared: Region | undefined): void {
    const { store, regions, readers, budget } = this;
    if (this.cleanBytes > this.threshold) {
      store.clock.notifyWatchers();
      const known = readers.knownClusters();
      regions.keptStamps.discardUnneeded(readers.walkHorizon(), readers.observers.viewers());
      for (const region of this.findEvictable(known).sort((a, b) => a.usedAt - b.usedAt)) {
        if (this.cleanBytes <= budget * (1 - SLACK)) break;
        if (region !== spared) regions.evict(region);
      }
      this.threshold = Math.max(budget, this.cleanBytes + budget * SLACK);
      readers.recycleHeaders(known);
    } else if (readers.hasManyWaiting) readers.recycleHeaders(readers.knownClusters());
    this.checkedAtBytes = regions.cleanBytes;
  }

  private shedPassed(): void {
    const { regions, readers, loadsBeforeSearch } = this;
    if (this.cleanBytes > this.budget) {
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

  private findEvictable(known: ReadonlySet<number>): Region[] {
    const { store, regions } = this;
    const clean = regions.grid.values().filter((region) => !region.isDirty);
    const pinned = new Set<Region | undefined>(this.lent);
    for (const cluster of known) if (!isEmpty(store.arena.i32, cluster)) pinned.add(regions.of(cluster));
    for (const surroundings of this.readers.observers.pinnedAreas()) {
      const range = new RegionRange(store, surroundings);
      if (range.size <= clean.length) range.forEach((x, y) => void pinned.add(regions.grid.get(range.space, x, y)));
      else for (const region of clean) if (range.includes(region)) pinned.add(region);
    }
    return clean.filter((region) => !pinned.has(region));
  }
}
