// Builds one record of pages: some lanes of some clusters, column by column. The kernels pack them into the
// memory of batches, which is idle between calls, and stays in the cache. Strings and bytes are not copied until the end.

import { readNumber } from '../../entities/page.js';
import { ColumnType, Limit } from '../../layout/clusters.js';
import { Section } from '../../layout/globals.js';
import { countLanes, nextLane } from '../../layout/lanes.js';
import type { Column } from '../../schema/archetype.js';
import { Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { ID_BYTES, type Layout } from '../format/layouts.js';

const STAGE = Section.workspace * 4;
/** lmdb needs adjacent free pages for a value, which it seldom has for a large one. */
const PART_BYTES = 2 ** 16;
const CLUSTER_ALIGNMENT = 8;
const PADDING = new Uint8Array(CLUSTER_ALIGNMENT);

function paddingAfter(bytes: number): number {
  return -bytes & (CLUSTER_ALIGNMENT - 1);
}

export class PagePacker {
  /** Of the record so far, in bytes. */
  length = 0;
  private readonly store: Store;
  private chunks: Uint8Array[] = [];
  /** The bytes of the arena that are packed and not yet among the chunks. */
  private start = STAGE;
  private end = STAGE;

  constructor(store: Store) {
    this.store = store;
  }

  /** Always true while the record is empty. */
  hasRoomFor(low: number, high: number, { rowBytes }: Layout): boolean {
    return this.length === 0 || this.length + rowBytes * countLanes(low, high) <= PART_BYTES;
  }

  add(cluster: number, low: number, high: number, { columns, rowBytes }: Layout): void {
    const { u8, kernels } = this.store.arena;
    const count = countLanes(low, high);
    if (count === 0) return;
    let at = this.end;
    kernels.packIds(cluster, low, high, at);
    at += ID_BYTES * count;
    const contents: Uint8Array[] = [];
    for (let index = 0; index < columns.length; index++) {
      const { column, bytes } = columns[index];
      if (column.type === ColumnType.lattice) kernels.packLattice(cluster, low, high, column.offset, column.index, at);
      else if (column.kind < Kind.string) kernels.packColumn(cluster, low, high, column.offset, bytes, at);
      else this.packLengths(cluster, low, high, column, at, contents);
      at += bytes * count;
    }
    this.length += rowBytes * count;
    this.end = at + paddingAfter(at);
    if (contents.length > 0) this.addContents(at, contents);
    else {
      this.length += this.end - at;
      for (; at < this.end; at++) u8[at] = 0;
    }
  }

  /** Hands over the record, which lasts until the next `add`, and begins another. */
  take(): Uint8Array[] {
    const { chunks } = this;
    chunks.push(this.store.arena.u8.subarray(this.start, this.end));
    this.chunks = [];
    this.start = this.end = STAGE;
    this.length = 0;
    return chunks;
  }

  private packLengths(
    cluster: number,
    low: number,
    high: number,
    column: Column,
    at: number,
    contents: Uint8Array[],
  ): void {
    const { arena, blobs } = this.store;
    let word = at / 4;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      const blob = readNumber(arena, cluster, lane, column);
      const content = blob === 0 ? undefined : blobs.view(blob);
      arena.i32[word++] = content?.length ?? 0;
      if (content !== undefined) contents.push(content);
    }
  }

  private addContents(columnsEnd: number, contents: Uint8Array[]): void {
    for (const content of contents) this.length += content.length;
    const padding = PADDING.subarray(0, paddingAfter(this.length));
    this.chunks.push(this.store.arena.u8.subarray(this.start, columnsEnd), ...contents, padding);
    this.length += padding.length;
    this.start = this.end;
  }
}
