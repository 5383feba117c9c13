// Writes a region's clusters to its records, and records each arrival's region in the id index.

import { firstIdOf } from '../../entities/page.js';
import { Cluster, Flag } from '../../layout/clusters.js';
import { BlockColumn } from '../../layout/grid.js';
import { childBit } from '../../space/grid.js';
import { worldSide } from '../../space/index-block.js';
import { forEachOccupiedSquare } from '../../space/occupied-squares.js';
import { Place } from '../../space/place.js';
import type { Store } from '../../store.js';
import type { Records } from '../file/records.js';
import { type IdChanges, NOWHERE } from './id-changes.js';
import type { Layout, Layouts } from './layouts.js';
import { PagePacker } from './page-packer.js';
import type { Region } from './region.js';
import { Entry, LEVEL_SHIFT, Role, Summary } from './summary.js';

export class RegionWriter {
  private readonly store: Store;
  private readonly records: Records;
  private readonly layouts: Layouts;
  private readonly ids: IdChanges;
  private readonly place: Place;
  private readonly pages: PagePacker;
  private readonly summary = new Summary();

  constructor(store: Store, records: Records, layouts: Layouts, ids: IdChanges) {
    this.store = store;
    this.records = records;
    this.layouts = layouts;
    this.ids = ids;
    this.place = new Place(store.arena, store.spaces);
    this.pages = new PagePacker(store);
  }

  /** The id index knows the world as it was at the stamp `since`. Returns the summary, which lasts until the next call. */
  write(region: Region, clusters: readonly number[], since: number): Summary {
    const { store, records, summary, pages } = this;
    const place = region.isOversized ? NOWHERE : this.ids.addPlace(region.space, region.x, region.y);
    summary.length = summary.mergedSquares = 0;
    let part = 0;
    for (const cluster of clusters) pages.prefetch(cluster);
    for (const cluster of clusters) {
      const layout = this.layouts.presentOf(store.tableOf(cluster));
      if (!pages.hasRoomFor(cluster, layout)) records.pending.put(region.partKey(part++), pages.take());
      this.summarize(cluster, layout, part);
      pages.add(cluster, layout);
      this.noteArrivals(cluster, place, since);
    }
    if (clusters.length === 0) records.remove(region.summaryKey);
    else {
      records.pending.put(region.partKey(part++), pages.take());
      summary.write(records, region);
    }
    for (; part < region.parts; part++) records.remove(region.partKey(part));
    return summary;
  }

  /** An entity can have changed region only by arriving in a lane. */
  private noteArrivals(cluster: number, place: number, since: number): void {
    const { arena, arrivals } = this.store;
    if (!arrivals.findAfter(cluster, since)) return;
    const low = arrivals.low & arena.i32[cluster + Cluster.occupancyLow];
    const high = arrivals.high & arena.i32[cluster + Cluster.occupancyHigh];
    this.ids.noteLanes(arena, cluster, low, high, place);
  }

  private summarize(cluster: number, layout: Layout, part: number): void {
    const { arena } = this.store;
    const { i32 } = arena;
    const entry = this.summary.extend(Entry.bytes);
    const { view } = this.summary;
    const low = i32[cluster + Cluster.occupancyLow];
    const high = i32[cluster + Cluster.occupancyHigh];
    const flags = i32[cluster + Cluster.flags];
    const role = flags & Flag.overflow ? Role.setAside : flags & Flag.retired ? Role.draining : Role.takesArrivals;
    view.setFloat64(entry + Entry.firstId, firstIdOf(arena, cluster), true);
    view.setInt32(entry + Entry.slotsLow, low, true);
    view.setInt32(entry + Entry.slotsHigh, high, true);
    view.setInt32(entry + Entry.categoryUnion, i32[cluster + Cluster.categoryUnion], true);
    view.setInt32(entry + Entry.categoryIntersection, i32[cluster + Cluster.categoryIntersection], true);
    view.setInt32(entry + Entry.layout, layout.id, true);
    view.setInt32(entry + Entry.part, part, true);
    view.setInt32(entry + Entry.offset, this.pages.length, true);
    this.summarizeBox(cluster, entry);
    this.summarizeHome(cluster, entry);
    const { level } = this.place;
    view.setUint8(entry + Entry.role, role | (level << LEVEL_SHIFT));
    if (level === 0) return;
    forEachOccupiedSquare(arena, layout.table, cluster, (x, y) => {
      this.summary.mergedSquares |= childBit(x, y);
    });
  }

  private summarizeBox(cluster: number, entry: number): void {
    const { arena } = this.store;
    const { view } = this.summary;
    const slot = arena.i32[cluster + Cluster.indexSlot];
    for (let axis = 0; axis < 3; axis++) {
      view.setFloat64(entry + Entry.min + axis * 8, worldSide(arena, slot, BlockColumn.min, axis), true);
      view.setFloat64(entry + Entry.max + axis * 8, worldSide(arena, slot, BlockColumn.max, axis), true);
    }
  }

  private summarizeHome(cluster: number, entry: number): void {
    const { place } = this;
    const { view } = this.summary;
    place.locateCluster(cluster);
    for (let axis = 0; axis < 3; axis++) {
      const homeReach = this.store.arena.f32[cluster + Cluster.homeReach + axis];
      view.setInt32(entry + Entry.cell + axis * 4, place.key[axis] * place.widthCells(axis), true);
      view.setUint16(entry + Entry.spot + axis * 2, place.spot[axis], true);
      view.setUint8(
        entry + Entry.depths + axis,
        homeReach > 0 ? Math.round(Math.log2(place.widthCells(axis) / homeReach / 2)) : 0,
      );
    }
  }
}
