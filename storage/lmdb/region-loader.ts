// Brings a region's clusters into the arena, and takes them out again. Entities return to the lanes that they had.
//
// Loading happens in the middle of other calls, so it files with a `Filing` of its own and puts `arena.body` back.

import { type Archetype, Kind } from '../archetype.js';
import { pageWords } from '../clusters.js';
import { fail } from '../errors.js';
import { Filing } from '../filing.js';
import { blockAt, slotWord } from '../index-block.js';
import { locationOf } from '../lanes.js';
import { Block, BlockColumn, Cluster, ColumnType, Flag, Lane } from '../layout.js';
import { byteColumn, doubleColumn, entityCount, idAt, originOf, wordColumn, writeNumber } from '../page.js';
import type { FieldType } from '../schema.js';
import type { Store } from '../store.js';
import { Bytes } from './bytes.js';
import { LaneList } from './lane-list.js';
import { ID_BYTES, type Layout, type Layouts, type SavedColumn } from './layouts.js';
import type { Records } from './records.js';
import { forEachBlob, type Region } from './region.js';
import { Entry, Role, readSound, Summary } from './summary.js';

/** Outweighs the rounding of a box from world units to f32 cells. */
const BOX_PADDING_CELLS = 2 ** -19;
const BOX_PADDING_SHARE = 2 ** -22;

/** For the types that a field may have had before it was widened. */
const READERS: Partial<Record<FieldType, (view: DataView, at: number) => number>> = {
  i8: (view, at) => view.getInt8(at),
  u8: (view, at) => view.getUint8(at),
  i16: (view, at) => view.getInt16(at, true),
  u16: (view, at) => view.getUint16(at, true),
  i32: (view, at) => view.getInt32(at, true),
  u32: (view, at) => view.getUint32(at, true),
  f32: (view, at) => view.getFloat32(at, true),
  entity: (view, at) => view.getFloat64(at, true),
};

export class RegionLoader {
  /** By ordinal: how many entities are saved and not in the directory. */
  readonly coldCounts: number[] = [];
  readonly summary = new Summary();
  private readonly store: Store;
  private readonly records: Records;
  private readonly layouts: Layouts;
  private readonly filing: Filing;
  private readonly pages = new Bytes();
  private readonly lanes = new LaneList();
  private readonly depths = new Int32Array(3);
  private readonly keptBody = new Float64Array(6);
  /** Where the content of the next string or bytes starts in `pages`. */
  private blobsAt = 0;

  constructor(store: Store, records: Records, layouts: Layouts) {
    this.store = store;
    this.records = records;
    this.layouts = layouts;
    this.filing = new Filing(store.arena, store.heap, store.clusters, store.repairQueue);
  }

  /** Creates the clusters with `Flag.unloaded`. If it throws, it has changed nothing. */
  loadSummary(region: Region): number[] {
    const { summary } = this;
    summary.read(this.records, region);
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
    const { summary, keptBody } = this;
    const { body } = this.store.arena;
    summary.read(this.records, region);
    const clusters = region.unloaded ?? [];
    keptBody.set(body);
    try {
      for (let entry = 0, index = 0, part = -1; entry < summary.length; entry += Entry.bytes) {
        const layout = this.layoutAt(entry);
        if (only !== undefined && layout.table !== only) continue;
        if (part !== summary.word(entry, Entry.part)) {
          part = summary.word(entry, Entry.part);
          readSound(this.records, region, region.partKey(part), this.pages);
        }
        this.lanes.set(summary.word(entry, Entry.slots), summary.word(entry, Entry.slots + 4));
        const capacity = this.lanes.lanes[this.lanes.count - 1] + 1;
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

  /** Makes an unloaded cluster, adds it to `clusters` and links it into its partition if its home is still free. */
  private create(region: Region, entry: number, capacity: number, clusters: number[]): number {
    const { store, summary, depths, filing } = this;
    const { place } = filing;
    const { table } = this.layoutAt(entry);
    place.flags = 0;
    for (let axis = 0; axis < 3; axis++) {
      place.key[axis] = summary.word(entry, Entry.cell + axis * 4);
      place.spot[axis] = summary.view.getUint16(entry + Entry.spot + axis * 2, true);
      depths[axis] = summary.u8[entry + Entry.depths + axis];
    }
    if (region.members !== undefined) {
      // An f32 body must stay near its cluster's origin; any other is filed by its size.
      if (!table.isF32) this.locateFirstBody(table, entry);
      place.flags |= Flag.oversized;
    }
    const cluster = store.clusters.create(table, place, depths, capacity);
    clusters.push(cluster);
    const { i32 } = store.arena;
    i32[cluster + Cluster.flags] |= Flag.unloaded | Flag.retired | Flag.overflow;
    i32[cluster + Cluster.occupancyLow] = summary.word(entry, Entry.slots);
    i32[cluster + Cluster.occupancyHigh] = summary.word(entry, Entry.slots + 4);
    store.clusters.addCategory(cluster, summary.word(entry, Entry.categoryUnion));
    i32[cluster + Cluster.categoryIntersection] = summary.word(entry, Entry.categoryIntersection);
    const role = summary.u8[entry + Entry.role];
    if (role === Role.draining) i32[cluster + Cluster.flags] &= ~Flag.overflow;
    else if (role === Role.takesArrivals && filing.adopt(table, cluster, depths))
      i32[cluster + Cluster.flags] &= ~(Flag.retired | Flag.overflow);
    return cluster;
  }

  private locateFirstBody(table: Archetype, entry: number): void {
    const { body } = this.store.arena;
    const ids = this.summary.word(entry, Entry.offset) / 8;
    for (const { index } of table.geometry) body[index] = this.pages.f64[ids + (index + 1) * this.lanes.count];
    this.filing.place.locateBody(table, body);
  }

  /** Leaves a cluster unloaded, with the summary's box, and its first id in its first lane. */
  private outline(cluster: number, entry: number): void {
    const { store, summary } = this;
    const { i32, f32, f64, cellSize } = store.arena;
    const table = store.tableOf(cluster);
    this.empty(table, cluster);
    f64[doubleColumn(i32, cluster, Lane.id)] = summary.double(entry, Entry.firstId);
    const slot = i32[cluster + Cluster.indexSlot];
    for (let axis = 0; axis < table.axes; axis++) {
      const start = i32[blockAt(slot) + Block.cell + axis] * cellSize;
      const min = (summary.double(entry, Entry.min + axis * 8) - start) / cellSize;
      const max = (summary.double(entry, Entry.max + axis * 8) - start) / cellSize;
      f32[slotWord(i32, slot, BlockColumn.min + axis)] = min - BOX_PADDING_CELLS - Math.abs(min) * BOX_PADDING_SHARE;
      f32[slotWord(i32, slot, BlockColumn.max + axis)] = max + BOX_PADDING_CELLS + Math.abs(max) * BOX_PADDING_SHARE;
    }
    store.index.changed(cluster);
  }

  /** Gives back the ids and blobs of a cluster, however far `fill` got. */
  private empty(table: Archetype, cluster: number): void {
    const { store, lanes } = this;
    const { arena, directory } = store;
    if (arena.i32[cluster + Cluster.flags] & Flag.unloaded) return;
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
    const { store, pages } = this;
    const { arena, directory } = store;
    const { table, columns, rowBytes } = layout;
    const { lanes, count } = this.lanes;
    if (capacity > arena.i32[cluster + Cluster.capacity]) store.clusters.grow(table, cluster, capacity);
    // Zero is the oldest stamp, and the value of a field that has been added since.
    const page = arena.i32[cluster + Cluster.page];
    arena.i32.fill(0, page, page + pageWords(table, arena.i32[cluster + Cluster.capacity]));
    arena.i32[cluster + Cluster.flags] &= ~Flag.unloaded;
    this.coldCounts[table.ordinal] -= count;

    let at = this.summary.word(entry, Entry.offset);
    const ids = doubleColumn(arena.i32, cluster, Lane.id);
    for (let row = 0; row < count; row++) {
      const id = pages.f64[at / 8 + row];
      const word = directory.prepare(id);
      if (arena.i32[word] !== 0) fail('CORRUPT', `${region.describe()} hold a second entity ${id}`);
      arena.i32[word] = locationOf(cluster, lanes[row]);
      arena.f64[ids + lanes[row]] = id;
    }
    this.blobsAt = at + rowBytes * count;
    at += ID_BYTES * count;
    for (const saved of columns) {
      this.fillColumn(cluster, saved, at);
      at += saved.bytes * count;
    }
    store.clusters.refit(cluster, (1 << table.geometry.length) - 1);
    if ((arena.i32[cluster + Cluster.flags] & (Flag.retired | Flag.overflow)) === Flag.retired)
      store.repairQueue.add(cluster);
  }

  private fillColumn(cluster: number, { type, bytes, column }: SavedColumn, at: number): void {
    const { pages } = this;
    const { arena, blobs } = this.store;
    const { lanes, count } = this.lanes;
    if (column.type === ColumnType.lattice) {
      const origin = column.axis < 0 ? 0 : originOf(arena, cluster, column.axis);
      const values = wordColumn(arena.i32, cluster, column.offset);
      for (let row = 0; row < count; row++) arena.f32[values + lanes[row]] = pages.f64[at / 8 + row] - origin;
    } else if (column.kind >= Kind.string) {
      for (let row = 0; row < count; row++) {
        const start = this.blobsAt;
        this.blobsAt += pages.i32[at / 4 + row];
        if (this.blobsAt > start)
          writeNumber(arena, cluster, lanes[row], column, blobs.store(pages.u8.subarray(start, this.blobsAt)));
      }
    } else if (type === column.fieldType) {
      this.lanes.scatter(pages, at, arena, byteColumn(arena.i32, cluster, column.offset), bytes);
    } else {
      const read = READERS[type] as (view: DataView, at: number) => number;
      for (let row = 0; row < count; row++)
        writeNumber(arena, cluster, lanes[row], column, read(pages.view, at + row * bytes));
    }
  }
}
