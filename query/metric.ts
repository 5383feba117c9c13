import type { Archetype } from '../storage/archetype.js';
import type { Arena } from '../storage/arena.js';
import type { Core } from './core.js';
import type { Filter } from './filter.js';

/** How far things are for an ordered aim. Results come back in `distance`, since returning an f64 would allocate. */
export interface Metric {
  /** Where the search starts. */
  readonly origin: Core;
  /** Whether the things within a distance lie in a ball, so that `narrow` and `guessReach` help. */
  readonly isRound: boolean;
  /** NaN for a miss. */
  distance: number;
  measureBody(body: Core): void;
  /** `measureBody` for some lanes, into `Scratch.distances`. */
  measureLanes(arena: Arena, table: Archetype, cluster: number, low: number, high: number, centers: boolean): void;
  /** At most the distance of any body in the box. */
  measureBox(box: Core): void;
  /** At most the distance to a way out of a window, given how far its four sides are from the origin. */
  measureExit(toMinX: number, toMinY: number, toMaxX: number, toMaxY: number): void;
  /** Writes the unit vector out of a body that `measureBody` has just measured. */
  writeNormal(body: Core, normal: Float64Array): void;
  /** Readies the kernels for a search. */
  load(arena: Arena, filter: Filter): void;
  /** Readies the kernels to keep all that may lie within `bound`: a cluster's lanes or, for 0, index entries. */
  narrow(arena: Arena, cluster: number, bound: number): void;
  /** A distance past a cluster that probably takes in `count` bodies, if they lie as densely as its own. */
  guessReach(box: Core, population: number, count: number): number;
}
