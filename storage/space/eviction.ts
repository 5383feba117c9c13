// What the engine tells a persistent world so that it can evict safely. An in-memory world evicts nothing.

import type { SummaryFilter } from './cold-land.js';

/** A cursor's walk that is under way, and so holds the addresses of some clusters. */
export interface ClusterHolder {
  /** When it was aimed, or -1 if it can yield nothing more. */
  readonly activeSince: number;
  forEachCluster(visit: (cluster: number) => void): void;
  /** Replaces the addresses that it holds with ids. */
  letGo(): void;
}

/** What an observer remembers of its last poll. */
export interface Viewer {
  readonly polledAt: number;
  /** While it is true, the next poll tests only the clusters that were written since the last. */
  isUnchanged: boolean;
  forEachCluster(visit: (cluster: number) => void): void;
  /** The ids that it saw, or undefined if it lives on another thread. */
  listIds(): number[] | undefined;
}

/** Where an observer may look until it is watched again, in world units. */
export interface Surroundings {
  /** The id of its space. */
  readonly space: number;
  readonly minX: number;
  readonly minY: number;
  readonly maxX: number;
  readonly maxY: number;
  /** Only a change feed has one. It keeps in memory the land of any space that has something for this filter. */
  readonly filter?: SummaryFilter | undefined;
}

export interface Eviction {
  /** When this changes, each observer must be watched again at its next poll. */
  readonly round: number;
  /** Throws if the world has been closed. */
  checkOpen(): void;
  /**
   * Evicts down to the budget. Call it only when nothing but holders, viewers and the clock's watchers keeps an
   * address.
   */
  trim(): void;
  /** Called after `trim`, whenever a walk is aimed or takes more clusters. */
  hold(holder: ClusterHolder): void;
  /** Called before a poll with new surroundings or in a new `round`, and with none when the observer is disposed of. */
  watch(viewer: Viewer, surroundings: Surroundings | undefined): void;
  beginSearch(): void;
  /** Called between a search's cells. It evicts only what was loaded since `beginSearch`, so it is always safe. */
  shed(): void;
  /** Called just before a cluster is destroyed. It takes the header, and recycles it once no reader has its address. */
  destroyed(cluster: number): void;
  /** The loaded cluster whose first entity has this id, or 0. It stays loaded while the caller lends out its page. */
  open(id: number): number;
}
