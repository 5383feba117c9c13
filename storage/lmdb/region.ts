// A region is 4 x 4 cells: the unit of saving, loading and eviction. A cluster belongs to the region of the cell whose
// index holds it, wherever its entities have strayed. Oversized clusters have regions of their own, which stay resident.

import type { Archetype } from '../archetype.js';
import { pageWords } from '../clusters.js';
import { childAt, slotOf } from '../index-block.js';
import { Block, Cluster, Flag } from '../layout.js';
import { entityCount, forEachLane, readNumber } from '../page.js';
import type { Store } from '../store.js';
import type { Placed } from './plane-map.js';

export const SUMMARY_PREFIX = 'summary/';
export const PAGES_PREFIX = 'pages/';
export const OVERSIZED_PREFIX = 'oversized/';
/** The object itself and its entry in a map. */
const REGION_BYTES = 256;
/** A header, an index entry, and a share of the cell's and the partition's map entries. */
const CLUSTER_BYTES = 384;
/** The heap rounds every string up. */
const BLOB_BYTES = 36;

export class Region implements Placed<Region> {
  readonly x: number;
  readonly y: number;
  sibling: Region | undefined = undefined;
  /** Only an oversized region has this, since no cell lists its clusters. */
  readonly members: Set<number> | undefined;
  /** While only its summary is loaded: its clusters, in the summary's order. */
  unloaded: number[] | undefined = undefined;
  isDirty = false;
  /** As last saved: a bit for each cell, the number of page records, and the overhang in 64ths of a cell. */
  cells = 0;
  parts = 0;
  overhang = 0;
  /** What it counts for against the budget, as last loaded or saved. */
  bytes = 0;
  entities = 0;
  /** In loads so far: when its pages came with no summary before them, and when it was last used. */
  cameAt = 0;
  usedAt = 0;
  /** The clock's time at its last write in this process. */
  writtenAt = 0;

  constructor(x: number, y: number, isOversized: boolean) {
    this.x = x;
    this.y = y;
    this.members = isOversized ? new Set() : undefined;
  }

  /** Whether its pages are in memory too. */
  get isLoaded(): boolean {
    return this.unloaded === undefined;
  }

  get summaryKey(): string {
    return SUMMARY_PREFIX + this.name;
  }

  partKey(part: number): string {
    return `${PAGES_PREFIX}${this.name}/${part}`;
  }

  describe(): string {
    return this.members === undefined
      ? describeCells(this.x, this.y, 1)
      : `the oversized bodies of group ${this.x},${this.y}`;
  }

  /** Its clusters, but for those of tables that are never saved. */
  clusters(store: Store): number[] {
    if (this.members !== undefined) return [...this.members];
    const clusters: number[] = [];
    for (let cell = 0; cell < 16; cell++) {
      const root = store.grid.nodeAt(this.x * 4 + (cell & 3), this.y * 4 + (cell >> 2), 0);
      if (root !== 0) listClusters(store.arena.i32, root, clusters);
    }
    return clusters.filter((cluster) => store.tableOf(cluster).schema.persist);
  }

  weigh(store: Store, clusters: readonly number[]): void {
    this.bytes = bytesOf(store, clusters);
    this.entities = 0;
    if (this.unloaded === undefined)
      for (const cluster of clusters) this.entities += entityCount(store.arena.i32, cluster);
  }

  private get name(): string {
    return `${this.members === undefined ? '' : OVERSIZED_PREFIX}${this.x},${this.y}`;
  }
}

export function describeCells(x: number, y: number, level: number): string {
  const width = 4 ** level;
  return `cells (${x * width}, ${y * width}) to (${(x + 1) * width - 1}, ${(y + 1) * width - 1})`;
}

export function listClusters(i32: Int32Array, block: number, clusters: number[]): number[] {
  for (let entry = 0; entry < i32[block + Block.count]; entry++) {
    const child = childAt(i32, slotOf(block, entry));
    if (i32[block + Block.height] > 0) listClusters(i32, child, clusters);
    else clusters.push(child);
  }
  return clusters;
}

export function forEachBlob({ arena }: Store, table: Archetype, cluster: number, visit: (blob: number) => void): void {
  if (table.blobs.length === 0 || arena.i32[cluster + Cluster.flags] & Flag.unloaded) return;
  forEachLane(arena.i32, cluster, (lane) => {
    for (const column of table.blobs) {
      const blob = readNumber(arena, cluster, lane, column);
      if (blob !== 0) visit(blob);
    }
  });
}

/** About what a region of these clusters takes up in memory, apart from the id directory. */
export function bytesOf(store: Store, clusters: Iterable<number>): number {
  let bytes = REGION_BYTES;
  const addBlob = (blob: number): void => {
    bytes += store.blobs.view(blob).length + BLOB_BYTES;
  };
  for (const cluster of clusters) {
    const table = store.tableOf(cluster);
    bytes += pageWords(table, store.arena.i32[cluster + Cluster.capacity]) * 4 + CLUSTER_BYTES;
    forEachBlob(store, table, cluster, addBlob);
  }
  return bytes;
}
