// Brings a region's clusters into the arena, and takes them out again. Entities return to the lanes that they had.
//
// Loading happens in the middle of other calls, so it files with a `Filing` of its own and puts `arena.body` back.

import { entityCount, idAt, isUnloaded } from '../../entities/page.js';
import { Cluster, Flag, Recent } from '../../layout/clusters.js';
import { Block, BlockColumn } from '../../layout/grid.js';
import type { Archetype } from '../../schema/archetype.js';
import { hotPageWords, pageWords } from '../../space/clusters.js';
import { Filing } from '../../space/filing.js';
import { blockAt, entryWord } from '../../space/index-block.js';
import type { Space } from '../../space/space.js';
import type { Store } from '../../store.js';
import { noteRareWrite } from '../../writes/write-notes.js';
import type { Records } from '../file/records.js';
import { forEachBlob } from './clusters-in-memory.js';
import { LaneList } from './lane-list.js';
import type { Layout, Layouts } from './layouts.js';
import { PageUnpacker } from './page-unpacker.js';
import type { Region } from './region.js';
import { RegionReader } from './region-reader.js';
import type { SavedSpaces } from './saved-spaces.js';
import { Entry, Role, type Summary } from './summary.js';

/** Outweighs the rounding of a box from world units to f32 cells. */
const BOX_PADDING_CELLS = 2 ** -19;
const BOX_PADDING_SHARE = 2 ** -22;

export class RegionLoader {
  /** By ordinal: how many entities are saved and not in the directory. */
  readonly coldCounts: number[] = [];
  readonly reader: RegionReader;
  private readonly store: Store;
  private readonly layouts: Layouts;
  private readonly filing: Filing;
  private readonly unpacker: PageUnpacker;
  private readonly lanes = new LaneList();
  private readonly depths = new Int32Array(3);
  private readonly keptBody = new Float64Array(6);

  constructor(store: Store, records: Records, spaces: SavedSpaces, layouts: Layouts) {
    this.store = store;
    this.reader = new RegionReader(records, spaces);
    this.layouts = layouts;
    this.unpacker = new PageUnpacker(store);
    this.filing = new Filing(store.arena, store.heap, store.spaces, store.clusters, store.repairQueue);
  }

  get coldEntities(): number {
    return this.coldCounts.reduce((sum, count) => sum + count, 0);
  }

  /** Creates the clusters with `Flag.unloaded`. If it throws, it has changed nothing. */
  loadSummary(region: Region): number[] {
    const summary = this.reader.read(region);
    const clusters: number[] = [];
    try {
      for (let entry = 0; entry < summary.length; entry += Entry.bytes)
        this.outline(this.create(region, entry, 1, clusters), entry);
    } catch (error) {
      for (const cluster of clusters) this.unload(cluster);
      throw error;
    }
    return clusters;
  }

  /**
   * Loads the entities, of one table or of all, into `region.unloaded` or into new clusters, and returns the clusters.
   * If it throws, it has changed nothing that a reader could see.
   */
  loadPages(region: Region, only?: Archetype): number[] {
    const { keptBody } = this;
    const { body } = this.store.arena;
    const summary = this.reader.read(region);
    const clusters = region.unloaded ?? [];
    keptBody.set(body);
    try {
      for (let entry = 0, index = 0; entry < summary.length; entry += Entry.bytes) {
        const layout = this.layoutAt(entry);
        if (only !== undefined && layout.table !== only) continue;
        const capacity = summary.capacityAt(entry);
        this.fill(region, clusters[index++] ?? this.create(region, entry, capacity, clusters), entry, layout, capacity);
      }
    } catch (error) {
      clusters.forEach((cluster, index) => {
        if (region.unloaded === undefined) this.unload(cluster);
        else this.outline(cluster, index * Entry.bytes);
      });
      throw error;
    } finally {
      body.set(keptBody);
    }
    return clusters;
  }

  unload(cluster: number): void {
    const { store } = this;
    const { i32 } = store.arena;
    const table = store.tableOf(cluster);
    this.empty(table, cluster);
    i32[cluster + Cluster.occupancyLow] = i32[cluster + Cluster.occupancyHigh] = 0;
    i32[cluster + Cluster.flags] &= ~Flag.unloaded;
    this.filing.unlink(table, cluster);
    store.clusters.destroy(table, cluster);
  }

  layoutAt(entry: number): Layout {
    return this.layouts.get(this.summary.word(entry, Entry.layout));
  }

  hasPresentLayout(entry: number): boolean {
    const layout = this.layoutAt(entry);
    return layout === this.layouts.presentOf(layout.table);
  }

  private get summary(): Summary {
    return this.reader.summary;
  }

  /** Makes an unloaded cluster, adds it to `clusters` and links it into its partition if its home is still free. */
  private create(region: Region, entry: number, capacity: number, clusters: number[]): number {
    const { store, summary, depths, filing } = this;
    const { place } = filing;
    const { table } = this.layoutAt(entry);
    const level = summary.levelAt(entry);
    place.space = store.spaces.withId(region.space) as Space;
    place.setLevel(level);
    for (let axis = 0; axis < 3; axis++) {
      place.key[axis] = summary.cellAt(entry, axis) >> (level * 2);
      place.spot[axis] = summary.view.getUint16(entry + Entry.spot + axis * 2, true);
      depths[axis] = summary.u8[entry + Entry.depths + axis];
    }
    if (region.isOversized) {
      // An f32 body must stay near its cluster's origin; any other is filed by its size.
      if (!table.isF32) this.locateFirstBody(region, table, entry);
      place.flags |= Flag.oversized;
    }
    const role = summary.roleAt(entry);
    const wasOpen = region.isOversized || place.space.grid.isOpen(place.key[0], place.key[1], level);
    const cluster = store.clusters.create(table, place, depths, capacity);
    clusters.push(cluster);
    const { i32 } = store.arena;
    i32[cluster + Cluster.flags] |= Flag.unloaded | Flag.retired | Flag.overflow;
    // Its stamps are the oldest. The header must say so, since an unloaded cluster has no stamp column to read.
    i32[cluster + Cluster.arrivals + Recent.olderAt] = 0;
    i32[cluster + Cluster.occupancyLow] = summary.word(entry, Entry.slotsLow);
    i32[cluster + Cluster.occupancyHigh] = summary.word(entry, Entry.slotsHigh);
    store.clusters.addCategory(cluster, summary.word(entry, Entry.categoryUnion));
    i32[cluster + Cluster.categoryIntersection] = summary.word(entry, Entry.categoryIntersection);
    // A cell whose clusters are all being emptied takes no arrivals.
    if (!wasOpen) place.space.grid.setOpen(place.key[0], place.key[1], level, role !== Role.draining);
    if (role === Role.draining) i32[cluster + Cluster.flags] &= ~Flag.overflow;
    else if (role === Role.takesArrivals && filing.adopt(table, cluster, depths))
      i32[cluster + Cluster.flags] &= ~(Flag.retired | Flag.overflow);
    return cluster;
  }

  private locateFirstBody(region: Region, table: Archetype, entry: number): void {
    const { body } = this.store.arena;
    const [rows] = this.reader.rowsOf(region, entry);
    for (const { index } of table.geometry) body[index] = rows.doubleAt(index + 1, 0);
    this.filing.place.locateBody(table, body);
  }

  /** Leaves a cluster unloaded, with the summary's box, and its first id in its first lane. */
  private outline(cluster: number, entry: number): void {
    const { store, summary } = this;
    const { i32, f32, cellSize } = store.arena;
    const table = store.tableOf(cluster);
    this.empty(table, cluster);
    store.arena.kernels.writeId(cluster, 0, summary.double(entry, Entry.firstId));
    const indexEntry = i32[cluster + Cluster.indexEntry];
    for (let axis = 0; axis < table.axes; axis++) {
      const cell = i32[blockAt(indexEntry) + Block.cell + axis];
      const min = summary.sideAt(entry, Entry.min, axis, cell, cellSize);
      const max = summary.sideAt(entry, Entry.max, axis, cell, cellSize);
      f32[entryWord(indexEntry, BlockColumn.min + axis)] = min - BOX_PADDING_CELLS - Math.abs(min) * BOX_PADDING_SHARE;
      f32[entryWord(indexEntry, BlockColumn.max + axis)] = max + BOX_PADDING_CELLS + Math.abs(max) * BOX_PADDING_SHARE;
    }
    store.arena.kernels.boxChanged(cluster);
  }

  /** Gives back the ids and blobs of a cluster, however far `fill` got. */
  private empty(table: Archetype, cluster: number): void {
    const { store, lanes } = this;
    const { arena, directory } = store;
    if (isUnloaded(arena.i32, cluster)) return;
    forEachBlob(store, table, cluster, (blob) => store.blobs.free(blob));
    lanes.read(arena.i32, cluster);
    for (let row = 0; row < lanes.count; row++) {
      const id = idAt(arena, cluster, lanes.lanes[row]);
      if (id !== 0) directory.remove(id);
    }
    this.coldCounts[table.ordinal] += entityCount(arena.i32, cluster);
    arena.i32[cluster + Cluster.flags] |= Flag.unloaded;
  }

  private fill(region: Region, cluster: number, entry: number, layout: Layout, capacity: number): void {
    const { store, unpacker } = this;
    const { arena } = store;
    const { table } = layout;
    if (capacity > arena.i32[cluster + Cluster.capacity]) store.clusters.grow(table, cluster, capacity);
    // Zero is the oldest stamp, and the value of a field that has been added since.
    const page = arena.i32[cluster + Cluster.page];
    arena.i32.fill(0, page, page + pageWords(table, arena.i32[cluster + Cluster.capacity]));
    const hotPage = arena.i32[cluster + Cluster.hotPage];
    arena.i32.fill(0, hotPage, hotPage + hotPageWords(table, arena.i32[cluster + Cluster.capacity]));
    arena.i32[cluster + Cluster.flags] &= ~Flag.unloaded;
    this.coldCounts[table.ordinal] -= entityCount(arena.i32, cluster);
    noteRareWrite(store, cluster);

    for (const rows of this.reader.rowsOf(region, entry)) unpacker.unpack(region, cluster, layout, rows);
    store.arena.kernels.refit(cluster, (1 << table.geometry.length) - 1);
    if ((arena.i32[cluster + Cluster.flags] & (Flag.retired | Flag.overflow)) === Flag.retired)
      store.repairQueue.add(cluster);
  }
}
