import { lowestBit } from '../storage/lanes.js';
import { Cluster, Lane, Limit, Shape } from '../storage/layout.js';
import { doubleColumn } from '../storage/page.js';
import type { Store } from '../storage/store.js';
import type { Aim } from './aim.js';
import { Core, distanceAcross, outwardNormal, surfaceDistance } from './core.js';
import { type Metric, measureEach } from './metric.js';
import type { Ranking } from './ranking.js';

const everyWay = new Core();
everyWay.setBox(-1, -1, -1, 1, 1, 1, true);

/** Distance from the centre of a round aim to a body's surface. */
export class PointMetric implements Metric {
  readonly origin: Core;
  readonly spread = everyWay;
  distance = 0.5;

  constructor(aim: Aim) {
    this.origin = aim.core;
  }

  measureBody(body: Core): void {
    this.distance = surfaceDistance(this.origin, body);
  }

  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void {
    if (store.arena.i32[cluster + Cluster.flags] & (Shape.box | Shape.f32)) {
      measureEach(this, store, cluster, low, high, centers, ranking);
      return;
    }
    // Balls in f64 need no unpacking.
    const { arena } = store;
    const { i32, f64 } = arena;
    const { minX, minY, minZ, is3D } = this.origin;
    const { axes, geometryOffset } = store.tableOf(cluster);
    const { ids, distances } = ranking;
    const usesZ = is3D && axes === 3;
    const stride = i32[cluster + Cluster.capacity];
    const xs = doubleColumn(i32, cluster, geometryOffset);
    const idColumn = doubleColumn(i32, cluster, Lane.id);
    let { length } = ranking;
    for (let first = 0, rest = low; first < Limit.lanes; first += 32, rest = high) {
      for (; rest !== 0; rest &= (rest - 1) | 0) {
        const lane = first + lowestBit(rest);
        const at = (xs + lane) | 0;
        const z = usesZ ? minZ - f64[at + stride * 2] : 0;
        const radius = centers ? 0 : f64[at + stride * axes];
        distances[length] = distanceAcross(minX - f64[at], minY - f64[at + stride], z, radius);
        ids[length++] = f64[idColumn + lane];
      }
    }
    ranking.length = length;
  }

  measureBox(box: Core): void {
    this.measureBody(box);
  }

  writeNormal(body: Core, normal: Float64Array): void {
    const { minX, minY, minZ, is3D } = this.origin;
    outwardNormal(body, minX, minY, minZ, is3D && body.is3D, normal);
  }

  load(): number {
    return 0;
  }
}
