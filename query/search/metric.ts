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
  /** The box around all points at distance 1 from the origin, relative to it. It shapes the search's window. */
  readonly spread: RoundedBox;
  /** NaN for a miss. */
  distance: number;
  measureBody(body: RoundedBox): void;
  /** Measures some lanes, and adds those that are hit to the ranking, in lane order. The caller has reserved room. */
  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void;
  /** Measures a box that is already widened by the origin's radius and a margin. The result may be off by rounding. */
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
