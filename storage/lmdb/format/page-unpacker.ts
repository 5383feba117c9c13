// Copies a cluster's entities from a record of pages back to the lanes that they had, and into the directory.

import { fail } from '../../base/errors.js';
import { byteColumn, originOf, wordColumn, writeNumber } from '../../entities/page.js';
import { ColumnType } from '../../layout/clusters.js';
import { locationOf } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import { COLUMN_ARRAYS, FIELD_TYPES, Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { Bytes } from '../file/bytes.js';
import { LaneList } from './lane-list.js';
import { ID_BYTES, type Layout, type SavedColumn } from './layouts.js';
import type { Region } from './region.js';

export class PageUnpacker {
  /** The record, which the caller reads. */
  readonly pages = new Bytes();
  private readonly store: Store;
  private readonly lanes = new LaneList();
  /** Where the content of the next string or bytes starts in `pages`. */
  private blobsAt = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** Reads the geometry of the first of `count` entities that start at `offset`. */
  readFirstBody(table: Archetype, offset: number, count: number, body: Float64Array): void {
    for (const { index } of table.geometry) body[index] = this.pages.f64[offset / 8 + (index + 1) * count];
  }

  /** For a cluster that has its occupancy and a zeroed page. */
  unpack(region: Region, cluster: number, { columns, rowBytes }: Layout, offset: number): void {
    const { pages } = this;
    const { arena, directory } = this.store;
    this.lanes.read(arena.i32, cluster);
    const { lanes, count } = this.lanes;
    let at = offset;
    for (let row = 0; row < count; row++) {
      const id = pages.f64[at / 8 + row];
      const word = directory.prepare(id);
      if (arena.i32[word] !== 0) fail('CORRUPT', `${region.describe()} hold a second entity ${id}`);
      arena.i32[word] = locationOf(cluster, lanes[row]);
      arena.kernels.writeId(cluster, lanes[row], id);
    }
    this.blobsAt = at + rowBytes * count;
    at += ID_BYTES * count;
    for (const saved of columns) {
      this.fillColumn(cluster, saved, at);
      at += saved.bytes * count;
    }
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
      this.scatter(at, byteColumn(arena.i32, cluster, column.offset), bytes);
    } else {
      // The field has been widened since.
      const values = new COLUMN_ARRAYS[FIELD_TYPES[type].type](pages.u8.buffer, pages.u8.byteOffset + at, count);
      for (let row = 0; row < count; row++) writeNumber(arena, cluster, lanes[row], column, values[row]);
    }
  }

  // Each width has a loop of its own, so that V8 sees one kind of array in each.
  private scatter(offset: number, column: number, width: number): void {
    const { pages } = this;
    const { arena } = this.store;
    const { lanes, count } = this.lanes;
    const from = (offset / width) | 0;
    const to = (column / width) >>> 0;
    if (width === 8) for (let row = 0; row < count; row++) arena.f64[to + lanes[row]] = pages.f64[from + row];
    else if (width === 4) for (let row = 0; row < count; row++) arena.i32[to + lanes[row]] = pages.i32[from + row];
    else if (width === 2) for (let row = 0; row < count; row++) arena.u16[to + lanes[row]] = pages.u16[from + row];
    else for (let row = 0; row < count; row++) arena.u8[to + lanes[row]] = pages.u8[from + row];
  }
}
