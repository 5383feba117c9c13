import type Flatbush from 'flatbush';
import type { Crowd, Points } from './crowd.js';
import { Random } from './random.js';
import { PROBE_SCATTER } from './settings.js';

/** Where a batch of queries is aimed. `reach` is a circle's radius, or half a box's width. */
export interface Probes extends Points {
  count: number;
  z: Float64Array;
  reach: number;
}

export type HitCounter = (x: number, y: number, reach: number, z: number) => number;

/** Enough different places that a large world does not fit in the cache, and few enough for a run of some ms. */
const probeCountFor = (hits: number): number => Math.min(Math.max(Math.round(200_000 / hits), 48), 4096);
const CALIBRATION_PROBES = 1024;
const CALIBRATION_STEPS = 30;
const HITS_TOLERANCE = 0.02;

/** The result sizes that make sense in a world of this size. */
export const hitsThatFit = (sizes: readonly number[], entities: number): number[] =>
  sizes.filter((hits) => hits <= 0.6 * entities);

export function placeProbes(crowd: Crowd, count: number, reach = 0): Probes {
  const random = new Random(count);
  const anchors = Array.from({ length: count }, () => random.below(crowd.size));
  const near = (values: Float64Array): Float64Array =>
    Float64Array.from(anchors, (i) => values[i] + random.within({ min: -PROBE_SCATTER, max: PROBE_SCATTER }));
  return { count, x: near(crowd.x), y: near(crowd.y), z: near(crowd.z), reach };
}

/** The one reach at which the probes find `hits` entities on average. On uneven worlds single queries vary widely. */
export function reachFor({ count, x, y, z }: Omit<Probes, 'reach'>, hits: number, countHits: HitCounter): number {
  const stride = Math.ceil(count / CALIBRATION_PROBES);
  let [tooSmall, tooLarge, reach] = [0, Infinity, Math.sqrt(hits)];
  for (let step = 0; step < CALIBRATION_STEPS; step++) {
    let total = 0;
    for (let i = 0; i < count; i += stride) total += countHits(x[i], y[i], reach, z[i]);
    const excess = total / Math.ceil(count / stride) / hits;
    if (Math.abs(excess - 1) < HITS_TOLERANCE) break;
    if (excess < 1) tooSmall = reach;
    else tooLarge = reach;
    const guess = reach * Math.min(excess ** -0.5, 4);
    reach = guess > tooSmall && guess < tooLarge ? guess : (tooSmall + tooLarge) / 2;
  }
  return reach;
}

export function probesFor(crowd: Crowd, hits: number, countHits: HitCounter, count = probeCountFor(hits)): Probes {
  const probes = placeProbes(crowd, count);
  return { ...probes, reach: reachFor(probes, hits, countHits) };
}

export const inBoxes =
  (index: Flatbush): HitCounter =>
  (x, y, reach) =>
    index.search(x - reach, y - reach, x + reach, y + reach).length;

/** For an index of points. */
export const inCircles =
  (index: Flatbush): HitCounter =>
  (x, y, reach) =>
    index.search(x - reach, y - reach, x + reach, y + reach, (_, px, py) => (px - x) ** 2 + (py - y) ** 2 <= reach ** 2)
      .length;

/** A few queries that show whether two indexes hold the same entities after a write. */
export const spotChecks = (crowd: Crowd): Probes => placeProbes(crowd, 256, 60);
