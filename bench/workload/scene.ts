import type { Observer } from 'hinterland';
import { idOf } from '../harness/tally.js';
import { buildFlatbush } from '../peers/flatbush.js';
import type { Crowd } from './crowd.js';
import { inCircles, type Probes, reachFor } from './probes.js';
import { Random } from './random.js';
import { ENTITIES_PER_OBSERVER, VIEW_RADIUS } from './settings.js';
import type { WalkerWorld } from './worlds.js';

/** Observers that each follow one entity of a crowd of points. */
export interface Scene {
  crowd: Crowd;
  /** The index of each observer's entity. */
  followed: Int32Array;
  radius: number;
}

/** Where the observers stand at the start. */
export function viewpoints({ crowd, followed, radius }: Scene): Probes {
  const pick = (values: Float64Array): Float64Array => Float64Array.from(followed, (i) => values[i]);
  return { count: followed.length, x: pick(crowd.x), y: pick(crowd.y), z: pick(crowd.z), reach: radius };
}

/** Observers that see `inView` entities on average. They are in spatial order, which suits every side's cache. */
export function makeScene(points: Crowd, inView: number, observers = points.size / ENTITIES_PER_OBSERVER): Scene {
  const index = buildFlatbush(points);
  const picked = new Set(new Random(inView).order(points.size).subarray(0, observers));
  const followed = Int32Array.from(index.search(-Infinity, -Infinity, Infinity, Infinity, (i) => picked.has(i)));
  const radius = reachFor(viewpoints({ crowd: points, followed, radius: 0 }), inView, inCircles(index));
  const toScale = (speed: number): number => (speed * radius) / VIEW_RADIUS;
  return { crowd: { ...points, vx: points.vx.map(toScale), vy: points.vy.map(toScale) }, followed, radius };
}

export function observeScene({ world }: WalkerWorld, { followed, radius }: Scene): Observer[] {
  return Array.from(followed, (i) => world.observe({ follow: idOf(i), radius }));
}
