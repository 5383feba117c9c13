// Loads what the engine asks for and finds missing from memory: land by its position, and entities by their id.

import { entityCount, isUnloaded } from '../entities/page.js';
import { Cluster } from '../layout/clusters.js';
import { Level } from '../layout/grid.js';
import { clusterAt } from '../layout/lanes.js';
import type { Archetype } from '../schema/archetype.js';
import { type ColdLand, Need, type SummaryFilter, type Traits } from '../space/cold-land.js';
import { type Contents, SavedLand } from '../space/saved-land.js';
import { MAIN_SPACE_ID, type Space } from '../space/space.js';
import type { Store } from '../store.js';
import { PlaneMap } from './format/plane-map.js';
import { Region } from './format/region.js';
import { Entry } from './format/summary.js';
import type { Regions } from './paging/regions.js';
import type { SavedWorld } from './saved-world.js';
import { prepareDrop } from './space-drop.js';

/** Along each side. Over a larger range, the atlas finds the saved regions faster. */
const MAX_CHECKED_REGIONS = 16;

export class ColdRegions extends SavedLand implements ColdLand {
  private readonly store: Store;
  private readonly saved: SavedWorld;
  private readonly regions: Regions;

  constructor(saved: SavedWorld) {
    super();
    this.store = saved.store;
    this.saved = saved;
    this.regions = saved.regions;
  }

  get isEmpty(): boolean {
    return !this.regions.hasCold;
  }

  contentsAt(space: number, x: number, y: number, level: number): Contents {
    return this.saved.atlas.contentsAt(space, x, y, level);
  }

  savedBitOf(ordinal: number): number {
    return this.saved.layouts.savedBitOf(ordinal);
  }

  isResident(space: number, minX: number, minY: number, maxX: number, maxY: number): boolean {
    return (
      Math.max(maxX - minX, maxY - minY) < MAX_CHECKED_REGIONS && this.regions.useAll(space, minX, minY, maxX, maxY)
    );
  }

  load(x: number, y: number, need: Need, filter: SummaryFilter): void {
    const { regions } = this;
    const space = filter.space.id;
    if (regions.use(space, x, y) || filter.space.isDropped || !this.mayMatch(x, y, Level.region, filter)) return;
    if (need === Need.pages) regions.require(space, x, y);
    else if (regions.grid.get(space, x, y) === undefined) regions.loadSummary(space, x, y);
  }

  loadPage(cluster: number): void {
    const { space, x, y } = this.regions.of(cluster) as Region;
    this.regions.require(space, x, y);
  }

  /** For an id that the directory lacks: loads its entity and returns the location, or 0. */
  loadEntity(id: number): number {
    const { regions, store } = this;
    const { ids, head } = this.saved;
    if (!regions.hasCold || id >= head.nextId || !ids.find(id) || store.spaces.withId(ids.space) === undefined)
      return 0;
    // An entity whose saved region is loaded, and that is not in the directory, has been despawned since.
    if (regions.grid.get(ids.space, ids.x, ids.y)?.isLoaded) return 0;
    regions.require(ids.space, ids.x, ids.y);
    return store.arena.i32[store.directory.entryOf(id)];
  }

  traitsOf(id: number): Traits | undefined {
    const { regions, store } = this;
    const { coldTraits } = regions;
    const known = coldTraits.get(id);
    if (known !== undefined || !regions.hasCold || coldTraits.isDead(id)) return known;
    const location = store.directory.find(id);
    if (location === 0) {
      // Undoing the drop of a space would bring it back with no load.
      if (store.undoLog === undefined) coldTraits.addDead(id);
      return undefined;
    }
    const traits = store.traitsOf(id) as Traits;
    coldTraits.add(id, traits, regions.of(clusterAt(location)) as Region);
    return traits;
  }

  beforeFiling(table: Archetype, space: Space, x: number, y: number): void {
    if (table.schema.persist) this.regions.require(space.id, x, y);
  }

  canFileAt(cluster: number, x: number, y: number): boolean {
    const { store } = this;
    // Reading the cluster's header is a cache miss, which deferring the move is meant to hide.
    const space = store.spaces.others.size === 0 ? MAIN_SPACE_ID : store.arena.i32[cluster + Cluster.space];
    return this.regions.use(space, x, y) || !store.tableOf(cluster).schema.persist;
  }

  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void, loadsParked: boolean): void {
    const { store, regions } = this;
    store.trim();
    if (this.coldCount(table) === 0) {
      visit(store.listClusters(table));
      return;
    }
    const resident = store.listClusters(table).filter((cluster) => !isUnloaded(store.arena.i32, cluster));
    if (!loadsParked && this.countColdParked(table, resident) === this.coldCount(table)) {
      visit(resident);
      return;
    }
    const visited = new PlaneMap<Region>();
    for (const { space, x, y, isLoaded } of regions.grid.values()) if (isLoaded) visited.add(new Region(space, x, y));
    visit(resident);
    for (const { id: space, parkedFrom } of store.spaces.all) {
      if (parkedFrom !== undefined && !loadsParked) continue;
      for (const [x, y] of this.saved.atlas.regions(space)) {
        if (visited.get(space, x, y) !== undefined || !this.mayHold(space, x, y, table)) continue;
        store.trim();
        const clusters = regions.require(space, x, y).clusters(store);
        visit(Int32Array.from(clusters.filter((cluster) => store.tableOf(cluster) === table)));
      }
    }
  }

  prepareDrop(space: Space): () => void {
    return prepareDrop(this.saved, space);
  }

  countRowsToLog(): number | undefined {
    return this.saved.log.countRows();
  }

  coldCount(table: Archetype): number {
    return table.isGhost ? 0 : (this.saved.loader.coldCounts[table.ordinal] ?? 0);
  }

  /** `resident` has the table's clusters whose pages are in memory. */
  private countColdParked(table: Archetype, resident: Int32Array): number {
    const { spaces, arena } = this.store;
    let count = 0;
    for (const space of spaces.others.values())
      if (space.parkedFrom !== undefined) count += spaces.tableSizeIn(space, table);
    for (const cluster of resident)
      if (spaces.of(cluster).parkedFrom !== undefined) count -= entityCount(arena.i32, cluster);
    return count;
  }

  /** Two tables may share a bit in the atlas, so a match there is confirmed in the summary. */
  private mayHold(space: number, x: number, y: number, table: Archetype): boolean {
    const { atlas, layouts, loader } = this.saved;
    if (this.regions.grid.get(space, x, y) !== undefined) return true;
    if (!(atlas.contentsAt(space, x, y, Level.region).tables & layouts.savedBitOf(table.ordinal))) return false;
    const summary = loader.reader.read(new Region(space, x, y));
    for (let entry = 0; entry < summary.length; entry += Entry.bytes) {
      if (loader.layoutAt(entry).table === table) return true;
    }
    return false;
  }
}
