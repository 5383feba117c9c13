// The regions that are in memory. A region that holds a saved table's cluster is always here, and one that is not here
// is exactly what its records say. Only a clean region leaves, so eviction never writes.

import { originOf } from '../../entities/page.js';
import { newestStampOf } from '../../entities/stamps.js';
import { Cluster, Flag } from '../../layout/clusters.js';
import { Block, Level } from '../../layout/grid.js';
import { lowestBit } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import { blockOf } from '../../space/index-block.js';
import type { Store } from '../../store.js';
import { listIds } from '../../writes/lifecycle.js';
import type { Atlas } from '../format/atlas.js';
import { PlaneMap } from '../format/plane-map.js';
import { Region } from '../format/region.js';
import type { RegionLoader } from '../format/region-loader.js';
import { Entry } from '../format/summary.js';
import { ClusterMarks } from './cluster-marks.js';
import { ColdTraits } from './cold-traits.js';
import { KeptStamps } from './kept-stamps.js';
import { childrenBetween, RecentRegions } from './recent-regions.js';

/** Oversized clusters are saved in groups this many cells wide, so that one that moves does not rewrite them all. */
const OVERSIZED_GROUP_CELLS = 64;

/** Writes are watched in periods of this many ticks. A region is busy while each period writes to it. */
const PERIOD_TICKS = 4;

/** Regions are found fastest within a square that has this many a side. */
const CACHED_SIDE = 64;

export type RegionKey = readonly [space: number, x: number, y: number];

/** What must hear of loads and evictions, because other threads read the arena. */
export interface RegionSharing {
  /** Whether they may be reading now. */
  readonly isShared: boolean;
  /** Runs a load while none of them is reading. If it cannot, it throws. */
  whileAlone<Result>(load: () => Result): Result;
  evicted(region: RegionKey | 'any'): void;
}

export class Regions {
  sharing: RegionSharing | undefined = undefined;
  readonly grid = new PlaneMap<Region>(CACHED_SIDE);
  readonly oversized = new PlaneMap<Region>();
  readonly keptStamps: KeptStamps;
  readonly coldTraits = new ColdTraits();
  /** Those that have `changes`. */
  readonly changed = new Set<Region>();
  /** The grid's regions, in the order in which the evictor comes to them, each with `loads` as of when it joined. */
  readonly evictionQueue = new Map<Region, number>();
  /** Whether any entity is not in the directory. */
  hasCold = false;
  /** What the clean regions of the grid add up to. */
  cleanBytes = 0;
  cleanEntities = 0;
  /** Counts loads, and so orders regions by their last use. */
  loads = 0;
  /** What all loads have added up to, and all that was saved in the middle of a call. */
  addedBytes = 0;
  /** Counts the checkpoints that have saved some region. */
  saves = 0;
  lastLoaded: Region | undefined = undefined;
  private readonly store: Store;
  private readonly atlas: Atlas;
  private readonly loader: RegionLoader;
  /** The clusters that are in their region's `written`, which spares a search of the set. */
  private readonly listed = new ClusterMarks();
  /** Those of them for which `noteWrite` has run in this period. */
  private readonly noted = new ClusterMarks();
  /** The loaded ones whose `usedAt` is up to date. */
  private readonly recent = new RecentRegions();
  /** Those, and the ones in which nothing is saved. */
  private readonly ready = new RecentRegions();
  private readonly ofOversized = new Map<number, Region>();

  constructor(store: Store, atlas: Atlas, loader: RegionLoader) {
    this.store = store;
    this.atlas = atlas;
    this.loader = loader;
    this.keptStamps = new KeptStamps(store);
  }

  get coldEntities(): number {
    return this.loader.coldEntities;
  }

  /** For a live cluster. One of a table that is never saved may have no region. */
  of(cluster: number): Region | undefined {
    const { i32 } = this.store.arena;
    if (i32[cluster + Cluster.flags] & Flag.oversized) return this.ofOversized.get(cluster);
    const cell = blockOf(i32, cluster) + Block.cell;
    return this.grid.get(i32[cluster + Cluster.space], i32[cell] >> 2, i32[cell + 1] >> 2);
  }

  /** Whether `noteWrite` would change nothing. That spares a write the search for its region, which costs more than it. */
  isNoted(cluster: number): boolean {
    return this.noted.has(cluster);
  }

  afterTick(): void {
    if (this.store.ticks % PERIOD_TICKS === 0) this.noted.clear();
  }

  /** For a cluster that is being written. Returns its region. */
  noteWrite(cluster: number): Region {
    const region = this.of(cluster) ?? this.group(cluster);
    const { period } = this;
    if (region.lastWritePeriod !== period) {
      region.wasWrittenInPreviousPeriod = region.lastWritePeriod === period - 1;
      region.lastWritePeriod = period;
    }
    if (region.changes === undefined) {
      this.count(region, -1);
      region.isDirty = true;
      region.changes = { written: new Set(), destroyed: undefined };
      this.changed.add(region);
      this.coldTraits.forgetRegion(region);
    }
    this.noted.mark(cluster);
    if (this.listed.mark(cluster)) region.changes.written.add(cluster);
    return region;
  }

  /** For a region that a checkpoint has just copied. */
  markCopied(region: Region): void {
    const { arena, clock } = this.store;
    for (const cluster of region.changes?.written ?? []) {
      this.unlist(cluster);
      region.writtenAt = Math.max(region.writtenAt, newestStampOf(arena.i32, cluster) + clock.rebasedBy);
    }
    region.usedAt = this.loads;
    region.changes = undefined;
    this.changed.delete(region);
  }

  /** A region that the game keeps writing to would be loaded again at once if it were evicted after a checkpoint. */
  isBusy({ wasWrittenInPreviousPeriod, lastWritePeriod }: Region): boolean {
    return wasWrittenInPreviousPeriod && lastWritePeriod >= this.period - 1;
  }

  /** For a cluster that is about to be destroyed. If it held an entity, its write has been noted. */
  forget(cluster: number): void {
    const region = this.of(cluster);
    const changes = region?.changes;
    this.unlist(cluster);
    if (changes?.written.delete(cluster)) changes.destroyed = (changes.destroyed ?? new Set<number>()).add(cluster);
    if (region?.members?.delete(cluster)) this.ofOversized.delete(cluster);
  }

  /** Whether a region's pages are in memory. If so, this counts as a use of it. */
  use(space: number, x: number, y: number): boolean {
    if (this.recent.has(space, x, y)) return true;
    const region = this.grid.get(space, x, y);
    if (!region?.isLoaded) return false;
    region.usedAt = this.loads;
    this.recent.add(space, x, y);
    return true;
  }

  /** Whether there is nothing to load in a range of regions. It counts as a use of those that it looks at. */
  useAll(space: number, minX: number, minY: number, maxX: number, maxY: number): boolean {
    if (minX > maxX || minY > maxY) return true;
    for (let top = minY & ~3; top <= maxY; top += 4) {
      for (let left = minX & ~3; left <= maxX; left += 4) {
        const wanted = childrenBetween(minX - left, minY - top, maxX - left, maxY - top);
        for (let rest = wanted & ~this.ready.around(space, left, top); rest !== 0; rest &= rest - 1) {
          const x = left + (lowestBit(rest) & 3);
          const y = top + (lowestBit(rest) >> 2);
          if (!this.use(space, x, y) && this.atlas.nodeAt(space, x, y, Level.region) !== 0) return false;
          this.ready.add(space, x, y);
        }
      }
    }
    return true;
  }

  /** The region with its pages, which is new and empty if nothing is saved there. */
  require(space: number, x: number, y: number): Region {
    const region = this.grid.get(space, x, y);
    if (region?.isLoaded) {
      region.usedAt = this.loads;
      return region;
    }
    if (region !== undefined || (this.hasCold && this.atlas.nodeAt(space, x, y, 1) !== 0))
      return this.whileAlone(() => this.loadPages(region ?? new Region(space, x, y)));
    const empty = this.add(new Region(space, x, y));
    this.reweigh(empty, []);
    return empty;
  }

  /** For a saved region that is not here. */
  loadSummary(space: number, x: number, y: number): void {
    // Kept stamps can only be restored into pages, so such a region is loaded whole.
    if (this.keptStamps.has(space, x, y)) this.require(space, x, y);
    else {
      const region = new Region(space, x, y);
      region.unloaded = this.whileAlone(() => this.loader.loadSummary(region));
      this.noteLoaded(this.add(region), region.unloaded);
    }
  }

  loadOversized(region: Region): void {
    const clusters = this.loader.loadPages(region);
    this.noteLoaded(this.oversized.add(region), clusters);
    this.link(region, clusters);
  }

  /** For a clean region. */
  evict(region: Region): void {
    const clusters = region.clusters(this.store);
    if (!region.isOversized) this.keptStamps.keep(region, clusters);
    this.forgetJumps(region, clusters);
    this.coldTraits.forgetDead();
    for (const cluster of clusters) this.loader.unload(cluster);
    this.remove(region);
    this.recount();
    this.sharing?.evicted([region.space, region.x, region.y]);
  }

  evictSummaries(): void {
    for (const region of this.grid.values()) if (!region.isLoaded) this.evict(region);
  }

  /** Takes a table's clusters out while `change` runs, and brings them back as new entities. All must be clean. */
  reload(table: Archetype, change: () => Archetype): void {
    const { store, loader } = this;
    this.evictSummaries();
    const clusters = store.clusters.list(table);
    const regions = new Set(Array.from(clusters, (cluster) => this.of(cluster) as Region));
    for (const cluster of clusters) loader.unload(cluster);
    const changed = change();
    for (const region of regions) {
      const loaded = loader.loadPages(region, changed);
      for (const cluster of loaded) this.keptStamps.renew(cluster, store.clock.now);
      this.noteLoaded(region, region.isOversized ? loaded : region.clusters(store));
      region.writtenAt = store.clock.now;
      region.base = undefined;
    }
  }

  /** For a dirty region whose copy has been turned into records. It stays dirty if it has been written since. */
  markSaved(region: Region): void {
    // Its space may have been dropped meanwhile.
    if (this.mapOf(region).get(region.space, region.x, region.y) !== region) return;
    if (region.changes !== undefined) return;
    region.weigh(this.store, (region.journal === undefined && region.base) || region.clusters(this.store));
    region.isDirty = false;
    this.count(region, 1);
    if (region.parts === 0) this.remove(region);
  }

  /** Forgets the regions of a space that has no cluster left. None of them is saved again. */
  dropSpace(space: number): void {
    this.coldTraits.forgetSpace(space);
    for (const region of [...this.grid.valuesIn(space), ...this.oversized.valuesIn(space)]) {
      this.remove(region);
      this.changed.delete(region);
    }
  }

  /** For when no cluster is left. */
  clear(): void {
    this.grid.clear();
    this.forgetRecent();
    this.oversized.clear();
    this.keptStamps.clear();
    this.coldTraits.clear();
    this.changed.clear();
    this.evictionQueue.clear();
    this.cleanBytes = this.cleanEntities = 0;
    this.loader.coldCounts.fill(0);
    this.recount();
    this.sharing?.evicted('any');
  }

  /** After each load and eviction. */
  recount(): void {
    this.hasCold = this.loader.coldEntities > 0;
  }

  /** Frees the teleport marks of a region that is being evicted, unless some reader has yet to see its writes. */
  private forgetJumps({ space, x, y, isLoaded }: Region, clusters: readonly number[]): void {
    const { store } = this;
    if (store.jumps.isEmpty || !isLoaded || this.keptStamps.has(space, x, y)) return;
    for (const id of listIds(store, clusters)) store.jumps.forget(id);
  }

  private get period(): number {
    return Math.floor(this.store.ticks / PERIOD_TICKS);
  }

  private unlist(cluster: number): void {
    this.listed.unmark(cluster);
    this.noted.unmark(cluster);
  }

  private forgetRecent(): void {
    this.recent.clear();
    this.ready.clear();
  }

  private whileAlone<Result>(load: () => Result): Result {
    return this.sharing === undefined ? load() : this.sharing.whileAlone(load);
  }

  private loadPages(region: Region): Region {
    const clusters = this.loader.loadPages(region);
    if (region.unloaded === undefined) this.add(region).cameAt = this.loads + 1;
    region.unloaded = undefined;
    this.keptStamps.restore(region, clusters);
    // Observers see an upgraded table's entities leave and enter, including those that were cold at the time.
    clusters.forEach((cluster, index) => {
      const { outdatedAt } = this.loader.layoutAt(index * Entry.bytes);
      if (outdatedAt > 0) this.keptStamps.renew(cluster, outdatedAt);
      region.writtenAt = Math.max(region.writtenAt, outdatedAt);
    });
    this.noteLoaded(region, clusters);
    this.link(region, clusters);
    return region;
  }

  /** A patch has the layout of the rows that it changes, so a region with an older layout is next saved whole. */
  private link(region: Region, clusters: readonly number[]): void {
    if (clusters.every((_, index) => this.loader.hasPresentLayout(index * Entry.bytes)))
      this.loader.reader.link(region, clusters);
  }

  private add(region: Region): Region {
    this.evictionQueue.set(region, this.loads + 1);
    return this.grid.add(region);
  }

  private noteLoaded(region: Region, clusters: readonly number[]): void {
    this.loader.reader.measure(region, this.store.arena.cellSize);
    region.usedAt = ++this.loads;
    this.forgetRecent();
    this.lastLoaded = region;
    if (region.isOversized) for (const cluster of clusters) this.enrol(cluster, region);
    this.reweigh(region, clusters);
    this.addedBytes += region.bytes;
    this.recount();
  }

  private group(cluster: number): Region {
    const { arena } = this.store;
    const space = arena.i32[cluster + Cluster.space];
    const [x, y] = [0, 1].map(
      (axis) => Math.floor((originOf(arena, cluster, axis) * arena.cellsPerUnit) / OVERSIZED_GROUP_CELLS) | 0,
    );
    const region = this.oversized.get(space, x, y) ?? this.oversized.add(new Region(space, x, y, true));
    this.enrol(cluster, region);
    return region;
  }

  private enrol(cluster: number, region: Region): void {
    region.members?.add(cluster);
    this.ofOversized.set(cluster, region);
  }

  private mapOf({ isOversized }: Region): PlaneMap<Region> {
    return isOversized ? this.oversized : this.grid;
  }

  private remove(region: Region): void {
    this.count(region, -1);
    this.mapOf(region).delete(region);
    this.forgetRecent();
    this.evictionQueue.delete(region);
  }

  private reweigh(region: Region, clusters: readonly number[]): void {
    this.count(region, -1);
    region.blobBytes = undefined;
    region.weigh(this.store, clusters);
    this.count(region, 1);
  }

  /** Only the clean regions of the grid count against the budget. */
  private count({ isOversized, isDirty, bytes, entities }: Region, sign: number): void {
    if (isOversized || isDirty) return;
    this.cleanBytes += sign * bytes;
    this.cleanEntities += sign * entities;
  }
}
