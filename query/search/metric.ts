import { idAt } from '../../storage/entities/page.js';
import { Limit } from '../../storage/layout/clusters.js';
import { nextLane } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Ranking } from './ranking.js';

/** How far things are for an ordered aim. Results come back in `distance`, since returning an f64 would allocate. */
export interface Metric {
  /** Where the search starts. Its radius is a swept ball's. */
  readonly origin: RoundedBox;
  /** A box that holds every offset from the origin that one unit of distance leads to. */
  readonly spread: RoundedBox;
  /** NaN for a miss. */
  distance: number;
  measureBody(body: RoundedBox): void;
  /** Adds the ids and distances of those of some lanes that it does not miss to a ranking that has room, in order. */
  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void;
  /** `measureBody`, but for rounding, of a box that has been widened by the origin's radius and a margin. */
  measureBox(box: RoundedBox): void;
  /** Writes the unit vector out of a body that `measureBody` has just measured. */
  writeNormal(body: RoundedBox, normal: Float64Array): void;
  /** Writes the parts of the `Probe` that are its own, and returns its `ProbeFlag`. */
  load(scratch: Float64Array): number;
}

const body = new RoundedBox();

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
