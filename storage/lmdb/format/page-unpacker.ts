// Copies a cluster's entities from a record back to the lanes that they had, and into the directory.

import { fail } from '../../base/errors.js';
import { byteColumn, originOf, wordColumn, writeNumber } from '../../entities/page.js';
import { ColumnType } from '../../layout/clusters.js';
import { locationOf } from '../../layout/lanes.js';
import { COLUMN_ARRAYS, FIELD_TYPES, Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { ID_BYTES, type Layout, type SavedColumn } from './layouts.js';
import type { Region } from './region.js';
import type { Rows } from './region-reader.js';

export class PageUnpacker {
  private readonly store: Store;
  /** Where the content of the next string or bytes starts in the record. */
  private blobsAt = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** For a cluster that has its occupancy and a zeroed page. */
  unpack(region: Region, cluster: number, { columns, rowBytes }: Layout, source: Rows): void {
    const { arena, directory } = this.store;
    const { lanes, count, offset, storedCount } = source;
    for (let index = 0; index < count; index++) {
      const id = source.doubleAt(0, index);
      const word = directory.prepare(id);
      if (arena.i32[word] !== 0) fail('CORRUPT', `${region.describe()} hold a second entity ${id}`);
      arena.i32[word] = locationOf(cluster, lanes[index]);
      arena.kernels.writeId(cluster, lanes[index], id);
    }
    this.blobsAt = offset + rowBytes * storedCount;
    let at = offset + ID_BYTES * storedCount;
    for (const saved of columns) {
      this.fillColumn(cluster, saved, source, at);
      at += saved.bytes * storedCount;
    }
  }

  private fillColumn(cluster: number, { type, bytes, column }: SavedColumn, source: Rows, at: number): void {
    const { arena, blobs } = this.store;
    const { record, lanes, rows, count, storedCount } = source;
    if (column.type === ColumnType.lattice) {
      const origin = column.axis < 0 ? 0 : originOf(arena, cluster, column.axis);
      const values = wordColumn(arena.i32, cluster, column.offset);
      for (let index = 0; index < count; index++)
        arena.f32[values + lanes[index]] = record.f64[at / 8 + rows[index]] - origin;
    } else if (column.kind >= Kind.string) {
      for (let row = 0, index = 0; row < storedCount; row++) {
        const start = this.blobsAt;
        this.blobsAt += record.i32[at / 4 + row];
        if (index === count || rows[index] !== row) continue;
        const lane = lanes[index++];
        if (this.blobsAt > start)
          writeNumber(arena, cluster, lane, column, blobs.store(record.u8.subarray(start, this.blobsAt)));
      }
    } else if (type === column.fieldType) {
      this.scatter(source, at, byteColumn(arena.i32, cluster, column.offset), bytes);
    } else {
      // The field has been widened since.
      const values = new COLUMN_ARRAYS[FIELD_TYPES[type].type](record.u8.buffer, at, storedCount);
      for (let index = 0; index < count; index++)
        writeNumber(arena, cluster, lanes[index], column, values[rows[index]]);
    }
  }

  // Each width has a loop of its own, so that V8 sees one kind of array in each.
  private scatter({ record, lanes, rows, count }: Rows, offset: number, column: number, width: number): void {
    const { arena } = this.store;
    const from = (offset / width) | 0;
    const to = (column / width) >>> 0;
    if (width === 8) for (let n = 0; n < count; n++) arena.f64[to + lanes[n]] = record.f64[from + rows[n]];
    else if (width === 4) for (let n = 0; n < count; n++) arena.i32[to + lanes[n]] = record.i32[from + rows[n]];
    else if (width === 2) for (let n = 0; n < count; n++) arena.u16[to + lanes[n]] = record.u16[from + rows[n]];
    else for (let n = 0; n < count; n++) arena.u8[to + lanes[n]] = record.u8[from + rows[n]];
  }
}
