// A region is 4 x 4 cells: the unit of saving, loading and eviction. A cluster belongs to the region of the cell whose
// index holds it, wherever its entities have strayed. Oversized clusters have regions of their own, which stay resident.

import { entityCount } from '../../entities/page.js';
import { GridNode, Level } from '../../layout/grid.js';
import { MAIN_SPACE_ID } from '../../space/space.js';
import type { Store } from '../../store.js';
import { blobBytesOf, pageBytesOf } from './clusters-in-memory.js';
import type { Journal } from './journal.js';
import type { Placed } from './plane-map.js';

export const SUMMARY_PREFIX = 'summary/';
export const PAGES_PREFIX = 'pages/';
export const JOURNAL_PREFIX = 'journal/';
export const OVERSIZED_PREFIX = 'oversized/';
/** The object itself, its entry in a map and its node in the grid. */
export const REGION_BYTES = 256 + GridNode.words * 4;

/** What has happened to a region's clusters since its last checkpoint. A new cluster may have a destroyed one's address. */
export interface RegionChanges {
  readonly written: Set<number>;
  destroyed: Set<number> | undefined;
}

export class Region implements Placed<Region> {
  readonly space: number;
  readonly x: number;
  readonly y: number;
  sibling: Region | undefined = undefined;
  /** Only an oversized region has this, since no cell lists its clusters. */
  readonly members: Set<number> | undefined;
  /** While only its summary is loaded: its clusters, in the summary's order. */
  unloaded: number[] | undefined = undefined;
  /** Undefined if it has not been written since a checkpoint last copied it. */
  changes: RegionChanges | undefined = undefined;
  /** True from a write until a checkpoint has turned its copy of the region into records. */
  isDirty = false;
  /** The cluster of each entry of its saved summary, or 0 for one that is gone. Without this, it is saved whole. */
  base: number[] | undefined = undefined;
  /** The size of its saved summary and pages. */
  baseBytes = 0;
  journal: Journal | undefined = undefined;
  /** As last saved: a bit for each cell, the number of page records, and the overhang in 64ths of a cell. */
  cells = 0;
  parts = 0;
  overhang = 0;
  /** `Summary.mergedSquares`, as last saved. */
  mergedSquares = 0;
  /** What it counts for against the budget, as last loaded or saved. */
  bytes = 0;
  entities = 0;
  /** Its strings, counted only after a load or a fold. The journal's length covers those that have changed since. */
  blobBytes: number | undefined = undefined;
  /** `Regions.loads` when its pages were loaded without the summary first, and at its last use. */
  cameAt = 0;
  usedAt = 0;
  /** The clock's time at the newest stamp that a checkpoint of this process has found in it. */
  writtenAt = 0;
  /** The last of the periods of `Regions` that wrote to it, and whether the one before did too. -2 adjoins no period. */
  lastWritePeriod = -2;
  wasWrittenInPreviousPeriod = false;

  constructor(space: number, x: number, y: number, isOversized = false) {
    this.space = space;
    this.x = x;
    this.y = y;
    this.members = isOversized ? new Set() : undefined;
  }

  get isOversized(): boolean {
    return this.members !== undefined;
  }

  /** Whether its pages are in memory too. */
  get isLoaded(): boolean {
    return this.unloaded === undefined;
  }

  get summaryKey(): string {
    return SUMMARY_PREFIX + this.name;
  }

  get journalKey(): string {
    return JOURNAL_PREFIX + this.name;
  }

  partKey(part: number): string {
    return `${PAGES_PREFIX}${this.name}/${part}`;
  }

  describe(): string {
    const { space, x, y } = this;
    return this.isOversized
      ? `the oversized bodies of group ${spacePrefix(space)}${x},${y}`
      : describeCells(space, x, y, 1);
  }

  /** Its clusters, but for those of tables that are never saved. */
  clusters(store: Store): number[] {
    if (this.members !== undefined) return [...this.members];
    const clusters = store.spaces.withId(this.space)?.grid.listClusters(this.x, this.y, Level.region) ?? [];
    return clusters.filter((cluster) => store.tableOf(cluster).schema.persist);
  }

  weigh(store: Store, clusters: readonly number[]): void {
    this.blobBytes ??= blobBytesOf(store, clusters);
    this.bytes = REGION_BYTES + pageBytesOf(store, clusters) + this.blobBytes + (this.journal?.length ?? 0);
    this.entities = 0;
    if (this.isLoaded) for (const cluster of clusters) this.entities += entityCount(store.arena.i32, cluster);
  }

  private get name(): string {
    return `${this.isOversized ? OVERSIZED_PREFIX : ''}${spacePrefix(this.space)}${this.x},${this.y}`;
  }
}

/** What a key has in front of its coordinates. */
export function spacePrefix(space: number): string {
  return space === MAIN_SPACE_ID ? '' : `${space}:`;
}

export function describeCells(space: number, x: number, y: number, level: number): string {
  const width = 4 ** level;
  const where = space === MAIN_SPACE_ID ? '' : ` of space ${space}`;
  return `cells (${x * width}, ${y * width}) to (${(x + 1) * width - 1}, ${(y + 1) * width - 1})${where}`;
}
