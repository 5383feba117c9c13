// How the engine loads the cold part of a persistent world, which is on disk and not in memory. storage/lmdb/
// implements it. The unit of loading is a region: 4 x 4 cells of `cellSize`.
//
// A load can happen in the middle of any read or write. So it only adds clusters, and never moves or frees one.

import type { Directory } from '../entities/directory.js';
import { firstIdOf } from '../entities/page.js';
import { clusterAt } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from '../schema/archetype.js';
import type { Space } from './space.js';

/** How much of a cold region a read wants. */
export const enum Need {
  /** Its clusters' headers and boxes; their pages may stay `Flag.unloaded`. */
  summaries,
  pages,
}

/** The part of a query's filter that can rule out a whole region. */
export interface SummaryFilter {
  readonly space: Space;
  /** Undefined for all tables. */
  readonly tables: readonly number[] | undefined;
  /** Whether some entity may pass, given the union of many entities' categories. */
  mayPass(categoryUnion: number): boolean;
}

/** What decides whether an observer may see an entity, wherever it stands. */
export interface Traits {
  /** The ordinal of its table, and the id of its space. */
  readonly table: number;
  readonly space: number;
  readonly category: number;
}

export interface ColdLand {
  /** Whether every entity is in memory. */
  readonly isEmpty: boolean;
  /** Which of the 16 children of a grid square may hold saved entities that pass the filter. The level is 2 or more. */
  savedChildren(x: number, y: number, level: number, filter: SummaryFilter): number;
  /** A quick way to tell that there is nothing to load in a range of regions. */
  isResident?(space: number, minX: number, minY: number, maxX: number, maxY: number): boolean;
  /** Loads the region with these region coordinates, unless it has nothing that could pass the filter. */
  load(x: number, y: number, need: Need, filter: SummaryFilter): void;
  /** Loads the page of a cluster that has `Flag.unloaded`. */
  loadPage(cluster: number): void;
  /** Loads the region at x and y before an entity is added to it, since a region is loaded and evicted whole. */
  beforeFiling(table: Archetype, space: Space, x: number, y: number): void;
  /** Whether `beforeFiling` would have nothing to load for an entity of this cluster that stays in its space. */
  canFileAt(cluster: number, x: number, y: number): boolean;
  /** For an id that the directory lacks, or undefined if it is dead. Asked again, it seldom has to load the entity. */
  traitsOf(id: number): Traits | undefined;
  /**
   * Calls `visit` with all of a table's clusters, loaded, a part at a time. It may evict between parts. Unless it
   * `loadsParked`, it leaves out the parked entities that are on disk.
   */
  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void, loadsParked: boolean): void;
  /** How many of the table's entities are only on disk. */
  coldCount(table: Archetype): number;
  /** How many rows the next checkpoint would add to the log. Undefined if the log cannot take what has changed. */
  countRowsToLog?(): number | undefined;
  /**
   * Reads what it needs to drop a space's cold entities, and loads and changes nothing. The function that it returns
   * takes them out of the world, once the space's other entities have been despawned.
   */
  prepareDrop(space: Space): () => void;
}

/** The cluster whose first entity has this id, loaded, or 0. That is how a persistent world names a cluster. */
export function findClusterById(arena: Arena, directory: Directory, id: number): number {
  const cluster = clusterAt(directory.find(id));
  return cluster !== 0 && firstIdOf(arena, cluster) === id ? cluster : 0;
}
