// The engine's `Pager`: answers its questions about what is not in the arena, and hears of what changes.

import { fail } from '../base/errors.js';
import { clusterAt } from '../layout/lanes.js';
import { Cluster, Flag } from '../layout/clusters.js';
import { type ClusterHolder, type Lull, Need, type Pager, type Surroundings, type Viewer } from '../pager.js';
import type { Archetype } from '../schema/archetype.js';
import { childBit } from '../space/grid.js';
import type { Place } from '../space/place.js';
import type { Store } from '../store.js';
import type { Checkpoints } from './checkpoints.js';
import { firstIdOf, isUnloaded, listClusters } from './format/clusters-in-memory.js';
import { NOWHERE } from './format/id-changes.js';
import { PlaneMap } from './format/plane-map.js';
import { Region } from './format/region.js';
import { Entry } from './format/summary.js';
import { Evictor } from './paging/evictor.js';
import { loadAhead } from './load-ahead.js';
import { ObserverPins } from './paging/observer-pins.js';
import { Readers } from './paging/readers.js';
import type { Regions } from './paging/regions.js';
import type { SavedWorld } from './saved-world.js';

export class ColdCells implements Pager {
  readonly lull: Lull;
  readonly evictor: Evictor;
  private readonly store: Store;
  private readonly saved: SavedWorld;
  private readonly regions: Regions;
  private readonly checkpoints: Checkpoints;
  private readonly readers: Readers;
  private isLocating = false;

  constructor(saved: SavedWorld, checkpoints: Checkpoints, memoryBudget: number) {
    this.store = saved.store;
    this.saved = saved;
    this.regions = saved.regions;
    this.lull = saved.regions.lull;
    this.checkpoints = checkpoints;
    this.readers = new Readers(saved.store, new ObserverPins(saved.regions, () => this.evictor.reconsider()));
    this.evictor = new Evictor(saved.store, saved.regions, this.readers, memoryBudget);
  }

  isInGrid(x: number, y: number, level: number): boolean {
    const { regions } = this;
    return !regions.hasCold || (level === 0 && regions.ready.has(x >> 2, y >> 2));
  }

  nodeAt(x: number, y: number, level: number, need: Need): number {
    const { regions } = this;
    const { grid } = this.store;
    const { atlas } = this.saved;
    if (level > 0) return grid.nodeAt(x, y, level) | (need === Need.resident ? 0 : atlas.nodeAt(x, y, level));
    const region = regions.grid.get(x >> 2, y >> 2);
    const isBlank = region === undefined && need !== Need.resident && atlas.nodeAt(x >> 2, y >> 2, 1) === 0;
    if (region?.isLoaded) region.usedAt = regions.loads;
    else if (!isBlank) return this.reach(x, y, region, need);
    regions.ready.add(x >> 2, y >> 2);
    return grid.nodeAt(x, y, 0);
  }

  loadPage(cluster: number): void {
    const { x, y } = this.regions.of(cluster) as Region;
    this.regions.require(x, y);
  }

  locate(id: number): number {
    const { regions, saved } = this;
    const { ids } = saved;
    if (!regions.hasCold || this.isLocating || id >= saved.head.nextId || !ids.find(id)) return 0;
    // An entity whose saved region is loaded, and that is not in the directory, has been despawned since.
    const region = regions.grid.get(ids.x, ids.y);
    if (region?.isLoaded) return 0;
    regions.require(ids.x, ids.y);
    this.isLocating = true;
    const location = this.store.directory.find(id);
    this.isLocating = false;
    return location;
  }

  beforeFiling(table: Archetype, place: Place): void {
    if (table.isDropped) fail('INVALID_OPTION', `table '${table.name}' has been dropped`);
    if (place.flags === 0 && table.schema.persist) this.regions.require(place.key[0] >> 2, place.key[1] >> 2);
  }

  checkOpen(): void {
    this.checkpoints.checkOpen();
  }

  beforeWrite(): void {
    this.checkpoints.beforeWrite();
    this.evictor.endLoans();
  }

  beforeQueueing(): void {
    this.checkpoints.beforeWrite();
  }

  beforeIssuing(end: number): void {
    this.checkpoints.beforeIssuing(end);
  }

  touch(cluster: number): void {
    if (this.store.tableOf(cluster).schema.persist) this.regions.touch(cluster);
  }

  despawned(table: Archetype, id: number): void {
    if (table.schema.persist && id < this.saved.head.nextId) this.saved.ids.changes.note(id, NOWHERE);
  }

  destroyed(cluster: number): void {
    if (this.store.arena.i32[cluster + Cluster.flags] & Flag.oversized) this.regions.forgetOversized(cluster);
    this.readers.destroyed(cluster);
    this.lull.walk = undefined;
  }

  idOf(cluster: number): number {
    return firstIdOf(this.store.arena, cluster);
  }

  open(id: number): number {
    this.store.trim();
    const cluster = clusterAt(this.store.directory.find(id));
    if (cluster === 0 || this.idOf(cluster) !== id) return 0;
    const region = this.regions.of(cluster);
    if (region !== undefined) this.evictor.lend(region);
    return cluster;
  }

  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void): void {
    const { store, regions } = this;
    store.trim();
    if (this.coldCount(table) === 0) {
      visit(store.clusters.list(table));
      return;
    }
    const visited = new PlaneMap<Region>();
    for (const { x, y, isLoaded } of regions.grid.values()) if (isLoaded) visited.add(new Region(x, y));
    visit(store.clusters.list(table).filter((cluster) => !isUnloaded(store.arena.i32, cluster)));
    for (const [x, y] of this.saved.atlas.regions()) {
      if (visited.get(x, y) !== undefined || !this.mayHold(x, y, table)) continue;
      store.trim();
      const clusters = regions.require(x, y).clusters(store);
      visit(Int32Array.from(clusters.filter((cluster) => store.tableOf(cluster) === table)));
    }
  }

  coldCount(table: Archetype): number {
    return this.saved.loader.coldCounts[table.ordinal] ?? 0;
  }

  hold(holder: ClusterHolder): void {
    this.readers.hold(holder);
    this.lull.walk = this.store.mayEvict ? holder : undefined;
  }

  watch(viewer: Viewer, surroundings: Surroundings | undefined): void {
    const { observers } = this.readers;
    if (surroundings === undefined) {
      observers.delete(viewer);
      return;
    }
    const before = observers.update(viewer, surroundings);
    if (before !== undefined && this.regions.hasCold) loadAhead(this.saved, before, surroundings);
  }

  beginSearch(): void {
    this.evictor.beginSearch();
  }

  shed(): void {
    this.evictor.shed();
  }

  trim(): void {
    this.checkpoints.checkOpen();
    this.evictor.trim();
  }

  /** For a cell whose region is not loaded whole. */
  private reach(x: number, y: number, region: Region | undefined, need: Need): number {
    const { store, regions } = this;
    if (need === Need.resident) {
      const root = store.grid.nodeAt(x, y, 0);
      if (region === undefined || root === 0) return root;
      // A cell is scanned whole, so its clusters that are never saved can be reached only with the others loaded.
      if (listClusters(store.arena.i32, root, []).every((cluster) => store.tableOf(cluster).schema.persist)) return 0;
    }
    if (this.saved.atlas.nodeAt(x >> 2, y >> 2, 1) & childBit(x, y)) {
      if (need !== Need.summaries) regions.require(x >> 2, y >> 2);
      else if (region === undefined) regions.loadSummary(x >> 2, y >> 2);
    }
    return store.grid.nodeAt(x, y, 0);
  }

  private mayHold(x: number, y: number, table: Archetype): boolean {
    const { loader, records } = this.saved;
    if (this.regions.grid.get(x, y) !== undefined) return true;
    loader.summary.read(records, new Region(x, y));
    for (let entry = 0; entry < loader.summary.length; entry += Entry.bytes)
      if (loader.layoutAt(entry).table === table) return true;
    return false;
  }
}
