// Packs a region's clusters into its records: the occupied lanes only, column by column.

import { Kind } from '../archetype.js';
import { HOME_REACH } from '../clusters.js';
import { worldSide } from '../index-block.js';
import { BlockColumn, Cluster, ColumnType, Flag, Lane } from '../layout.js';
import { byteColumn, idAt, readNumber } from '../page.js';
import { Place } from '../place.js';
import type { Store } from '../store.js';
import { Bytes } from './bytes.js';
import { LaneList } from './lane-list.js';
import { ID_BYTES, type Layout, type Layouts } from './layouts.js';
import type { Records } from './records.js';
import type { Region } from './region.js';
import { Entry, Role, Summary } from './summary.js';

/** lmdb needs adjacent free pages for a value, which it seldom has for a large one. */
const PART_BYTES = 2 ** 16;

export class RegionWriter {
  private readonly store: Store;
  private readonly records: Records;
  private readonly layouts: Layouts;
  private readonly place: Place;
  private readonly summary = new Summary();
  private readonly pages = new Bytes();
  private readonly lanes = new LaneList();

  constructor(store: Store, records: Records, layouts: Layouts) {
    this.store = store;
    this.records = records;
    this.layouts = layouts;
    this.place = new Place(store.arena);
  }

  /** Returns the summary that it wrote, which lasts until the next call. */
  write(region: Region, clusters: readonly number[]): Summary {
    const { store, records, summary, pages, lanes } = this;
    summary.length = pages.length = 0;
    let part = 0;
    for (const cluster of clusters) {
      if (pages.length >= PART_BYTES) {
        records.put(region.partKey(part++), pages.content);
        pages.length = 0;
      }
      const layout = this.layouts.presentOf(store.tableOf(cluster));
      lanes.read(store.arena.i32, cluster);
      this.summarize(cluster, layout, part);
      this.pack(cluster, layout);
    }
    if (clusters.length === 0) records.remove(region.summaryKey);
    else {
      records.put(region.partKey(part++), pages.content);
      records.put(region.summaryKey, summary.content);
    }
    for (; part < region.parts; part++) records.remove(region.partKey(part));
    return summary;
  }

  private summarize(cluster: number, layout: Layout, part: number): void {
    const { place, summary } = this;
    const { arena } = this.store;
    const { i32, f32 } = arena;
    const entry = summary.extend(Entry.bytes);
    const { view } = summary;
    const slot = i32[cluster + Cluster.indexSlot];
    const flags = i32[cluster + Cluster.flags];
    place.locateCluster(cluster);
    view.setFloat64(entry + Entry.firstId, idAt(arena, cluster, this.lanes.lanes[0]), true);
    for (let axis = 0; axis < 3; axis++) {
      const homeReach = f32[cluster + Cluster.homeReach + axis];
      view.setFloat64(entry + Entry.min + axis * 8, worldSide(arena, slot, BlockColumn.min, axis), true);
      view.setFloat64(entry + Entry.max + axis * 8, worldSide(arena, slot, BlockColumn.max, axis), true);
      view.setInt32(entry + Entry.cell + axis * 4, place.key[axis] * place.widthCells(axis), true);
      view.setUint16(entry + Entry.spot + axis * 2, place.spot[axis], true);
      view.setUint8(entry + Entry.depths + axis, homeReach > 0 ? 31 - Math.clz32(HOME_REACH / homeReach + 0.5) : 0);
    }
    view.setInt32(entry + Entry.slots, i32[cluster + Cluster.occupancyLow], true);
    view.setInt32(entry + Entry.slots + 4, i32[cluster + Cluster.occupancyHigh], true);
    view.setInt32(entry + Entry.categoryUnion, i32[cluster + Cluster.categoryUnion], true);
    view.setInt32(entry + Entry.categoryIntersection, i32[cluster + Cluster.categoryIntersection], true);
    view.setInt32(entry + Entry.layout, layout.id, true);
    view.setInt32(entry + Entry.part, part, true);
    view.setInt32(entry + Entry.offset, this.pages.length, true);
    const role = flags & Flag.overflow ? Role.setAside : flags & Flag.retired ? Role.draining : Role.takesArrivals;
    view.setUint8(entry + Entry.role, role);
  }

  private pack(cluster: number, { columns, rowBytes }: Layout): void {
    const { pages, lanes } = this;
    const { arena, blobs } = this.store;
    const { count } = lanes;
    let at = pages.extend(rowBytes * count);
    lanes.gather(arena, byteColumn(arena.i32, cluster, Lane.id), pages, at, ID_BYTES);
    at += ID_BYTES * count;
    for (const { column, bytes } of columns) {
      if (column.type === ColumnType.lattice) {
        for (let row = 0; row < count; row++)
          pages.f64[at / 8 + row] = readNumber(arena, cluster, lanes.lanes[row], column);
      } else if (column.kind < Kind.string) {
        lanes.gather(arena, byteColumn(arena.i32, cluster, column.offset), pages, at, bytes);
      } else {
        for (let row = 0; row < count; row++) {
          const blob = readNumber(arena, cluster, lanes.lanes[row], column);
          const content = blob === 0 ? undefined : blobs.view(blob);
          const start = pages.extend(content?.length ?? 0);
          content?.copy(pages.u8, start);
          pages.i32[at / 4 + row] = pages.length - start;
        }
      }
      at += bytes * count;
    }
    for (let padding = pages.extend(-pages.length & 7); padding < pages.length; padding++) pages.u8[padding] = 0;
  }
}
