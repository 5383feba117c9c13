// Builds one record of pages: some lanes of some clusters, column by column. The kernels pack them into the
// memory of batches, which is idle between calls, and stays in the cache. Strings and bytes that do not fit there are not
// copied until the end.

import { readNumber } from '../../entities/page.js';
import { ColumnType, Limit } from '../../layout/clusters.js';
import { Section } from '../../layout/globals.js';
import { countLanes, nextLane } from '../../layout/lanes.js';
import { Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { ID_BYTES, type Layout } from '../format/layouts.js';

const STAGE = Section.workspace * 4;
/** The kernels write up to a cache line past what they pack. */
const STAGE_END = STAGE + Section.workspaceWords * 4 - 64;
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

  add(cluster: number, low: number, high: number, layout: Layout): void {
    const { columns, rowBytes } = layout;
    const { u8, kernels } = this.store.arena;
    const count = countLanes(low, high);
    if (count === 0) return;
    let at = this.end;
    kernels.packIds(cluster, low, high, at);
    at += ID_BYTES * count;
    let contentBytes = 0;
    for (let index = 0; index < columns.length; index++) {
      const { column, bytes } = columns[index];
      if (column.type === ColumnType.lattice) kernels.packLattice(cluster, low, high, column.offset, column.index, at);
      else if (column.kind < Kind.string) kernels.packColumn(cluster, low, high, column.offset, bytes, at);
      else contentBytes += kernels.packLengths(cluster, low, high, column.offset, at);
      at += bytes * count;
    }
    const padding = paddingAfter(rowBytes * count + contentBytes);
    this.length += rowBytes * count + contentBytes + padding;
    if (contentBytes > 0 && at + contentBytes > STAGE_END) {
      this.chunks.push(u8.subarray(this.start, at), ...this.viewContents(cluster, low, high, layout));
      this.chunks.push(PADDING.subarray(0, padding));
      this.start = this.end = at + paddingAfter(at);
      return;
    }
    for (let index = 0; index < columns.length && contentBytes > 0; index++) {
      const { column } = columns[index];
      if (column.kind >= Kind.string) at = kernels.packContents(cluster, low, high, column.offset, at);
    }
    for (this.end = at + padding; at < this.end; at++) u8[at] = 0;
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

  private *viewContents(cluster: number, low: number, high: number, { columns }: Layout): Generator<Uint8Array> {
    const { arena, blobs } = this.store;
    for (const { column } of columns.filter((saved) => saved.column.kind >= Kind.string)) {
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        const blob = readNumber(arena, cluster, lane, column);
        if (blob !== 0) yield blobs.view(blob);
      }
    }
  }
}
