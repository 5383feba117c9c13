// The part of a persistent world that is only on disk. It is loaded by region, which is a square of level 1.
// A load may come in the middle of any read or write, so it changes nothing that a caller could be holding.

import type { Archetype } from '../schema/archetype.js';

/** How much of a cold region a read wants. */
export const enum Need {
  /** Its clusters' headers and boxes; their pages may stay `Flag.unloaded`. */
  summaries,
  pages,
}

/** The part of a query's filter that can rule out a whole region. */
export interface SummaryFilter {
  /** Undefined for all tables. */
  readonly tables: readonly number[] | undefined;
  /** Whether some entity may pass, given the union of many entities' categories. */
  mayPass(categoryUnion: number): boolean;
}

export interface ColdLand {
  /** Whether every entity is in memory. */
  readonly isEmpty: boolean;
  /** A bit for each child of a square, of level 2 or more, under which saved entities may pass the filter. */
  savedChildren(x: number, y: number, level: number, filter: SummaryFilter): number;
  /** Loads a region, unless it has nothing that could pass the filter. */
  load(x: number, y: number, need: Need, filter: SummaryFilter): void;
  /** Loads the page of a cluster that has `Flag.unloaded`. */
  loadPage(cluster: number): void;
  /** Loads the region in which an entity is about to be filed. */
  beforeFiling(table: Archetype, x: number, y: number): void;
  /** Calls `visit` with all of a table's clusters, loaded, a part at a time. It may evict between parts. */
  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void): void;
  /** How many of the table's entities are not in the directory. */
  coldCount(table: Archetype): number;
}
