import { nextLane } from '../../storage/lanes.js';
import { Limit } from '../../storage/layout.js';
import { idAt } from '../../storage/page.js';
import type { Store } from '../../storage/store.js';
import { Core } from '../core.js';
import type { Ranking } from './ranking.js';

/** How far things are for an ordered aim. Results come back in `distance`, since returning an f64 would allocate. */
export interface Metric {
  /** Where the search starts. Its radius is a swept ball's. */
  readonly origin: Core;
  /** A box that holds every offset from the origin that one unit of distance leads to. */
  readonly spread: Core;
  /** NaN for a miss. */
  distance: number;
  measureBody(body: Core): void;
  /** Adds the ids and distances of those of some lanes that it does not miss to a ranking that has room, in order. */
  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void;
  /** `measureBody`, but for rounding, of a box that has been widened by the origin's radius and a margin. */
  measureBox(box: Core): void;
  /** Writes the unit vector out of a body that `measureBody` has just measured. */
  writeNormal(body: Core, normal: Float64Array): void;
  /** Writes the parts of the `Probe` that are its own, and returns its `ProbeFlag`. */
  load(scratch: Float64Array): number;
}

const body = new Core();

/** `Metric.measureLanes` for any metric and shape. */
export function measureEach(
  metric: Metric,
  store: Store,
  cluster: number,
  low: number,
  high: number,
  centers: boolean,
  ranking: Ranking,
): void {
  const { arena } = store;
  const table = store.tableOf(cluster);
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
    body.readMatched(arena, table, cluster, lane, centers);
    metric.measureBody(body);
    if (metric.distance >= 0) ranking.push(idAt(arena, cluster, lane), metric.distance);
  }
}
