import type { Archetype } from './schema/archetype.js';
import type { Place } from './space/place.js';

/** How much of a cold cell a read wants. */
export const enum Need {
  /** Nothing: `resident: true`. */
  resident,
  /** Its clusters' headers and boxes; their pages may stay `Flag.unloaded`. */
  summaries,
  pages,
}

/** A walk that is under way, and so holds the addresses of some clusters. */
export interface ClusterHolder {
  /** When it was aimed, or -1 if it can yield nothing more. */
  readonly activeSince: number;
  forEachCluster(visit: (cluster: number) => void): void;
  /** Trades the addresses for ids. */
  letGo(): void;
}

/** Spares a query the calls of `trim` and `hold`, which seldom have anything to do. */
export interface Lull {
  /** The walk that has called both, until something happens that may give them work. */
  walk: ClusterHolder | undefined;
}

/** An observer's memory of its last poll. */
export interface Viewer {
  readonly polledAt: number;
  /** While it is true, the next poll tests only the clusters that were written since the last. */
  isUnchanged: boolean;
  forEachCluster(visit: (cluster: number) => void): void;
  listIds(): number[];
}

/** Where an observer looks, in world units. */
export interface Surroundings {
  readonly minX: number;
  readonly minY: number;
  readonly maxX: number;
  readonly maxY: number;
}

/**
 * Keeps part of a world outside the arena. An in-memory world has none.
 * Loading may happen in the middle of any read or write, so it leaves `arena.body`, the aim, the batch, `store.row` and
 * `filing.place` as they were. Only `trim`, `shed`, `open` and `forEachPart` evict.
 */
export interface Pager {
  readonly lull: Readonly<Lull>;
  /** A quick way to tell that `Grid.nodeAt` will do for `nodeAt`. */
  isInGrid(x: number, y: number, level: number): boolean;
  /** `Grid.nodeAt`, with cold cells counted and, at level 0, loaded. */
  nodeAt(x: number, y: number, level: number, need: Need): number;
  /** Loads the page of a cluster that has `Flag.unloaded`. */
  loadPage(cluster: number): void;
  /** For an id that the directory lacks: loads its entity and returns the location, or 0. */
  locate(id: number): number;
  /** An entity is about to be filed at this place. */
  beforeFiling(table: Archetype, place: Place): void;
  /** Throws if the world has been closed. */
  checkOpen(): void;
  /** Throws if the world may not be written now. */
  beforeWrite(): void;
  /** A queued command is saved like a write, so this throws when `beforeWrite` would. */
  beforeQueueing(): void;
  /** The counter is about to issue every id below `end`. */
  beforeIssuing(end: number): void;
  /** The cluster has gained, lost or changed an entity. Told at least once for each time on the clock. */
  touch(cluster: number): void;
  despawned(table: Archetype, id: number): void;
  /** Takes the header of a destroyed cluster, and recycles it once no reader has its address. */
  destroyed(cluster: number): void;
  /** A cluster's public id, which outlasts eviction as its address does not. */
  idOf(cluster: number): number;
  /** The loaded cluster with a public id, or 0. It stays resident for a while, since the caller lends out its page. */
  open(id: number): number;
  /** Calls `visit` with all of a table's clusters, loaded, a part at a time. It may evict between parts. */
  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void): void;
  /** How many of the table's entities are not in the directory. */
  coldCount(table: Archetype): number;
  /** Told after `Store.trim`, whenever a walk is aimed or takes more clusters. */
  hold(holder: ClusterHolder): void;
  /** Told at each poll; with no surroundings, the observer is gone. */
  watch(viewer: Viewer, surroundings: Surroundings | undefined): void;
  beginSearch(): void;
  /** Between a search's cells. It evicts only what was loaded since `beginSearch`, so it is safe inside any call. */
  shed(): void;
  /** Evicts down to the budget. Nothing but holders and the clock's watchers has a cluster's address now. */
  trim(): void;
}
