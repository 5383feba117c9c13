import { doubleColumn, idAt, originOf, wordColumn } from '../../storage/entities/page.js';
import { Cluster, Lane, Limit } from '../../storage/layout/clusters.js';
import { lowestBit } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import type { Aim } from '../shapes/aim.js';
import { distanceAcross, offsetFrom, outwardNormal, RoundedBox, surfaceDistance } from '../shapes/rounded-box.js';
import { type Metric, measureEach } from './metric.js';
import { Ranked, type Ranking } from './ranking.js';

const everyWay = new RoundedBox();
everyWay.setBox(-1, -1, -1, 1, 1, 1, true);

/**
 * The gap along one axis from a body to a coordinate. Its sides are stored relative to `base`; `toUpper` is 0 for a
 * ball.
 */
function gapAt(
  sides: Float32Array | Float64Array,
  at: number,
  toUpper: number,
  base: number,
  coordinate: number,
): number {
  const low = sides[at] + base;
  return toUpper === 0 ? coordinate - low : offsetFrom(low, sides[at + toUpper] + base, coordinate);
}

/** Distance from the centre of a round aim to a body's surface. */
export class PointMetric implements Metric {
  readonly origin: RoundedBox;
  readonly spread = everyWay;
  distance = 0.5;

  constructor(aim: Aim) {
    this.origin = aim.box;
  }

  measureBody(body: RoundedBox): void {
    this.distance = surfaceDistance(this.origin, body);
  }

  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void {
    const { arena } = store;
    const { i32, f64 } = arena;
    const { axes, isBox, isF32 } = store.tableOf(cluster);
    if (isBox && centers) {
      measureEach(this, store, cluster, low, high, centers, ranking);
      return;
    }
    const { minX, minY, minZ, is3D } = this.origin;
    const { rows } = ranking;
    const stride = i32[cluster + Cluster.capacity];
    const toUpper = (isBox ? stride * axes : 0) | 0;
    const toZ = (is3D && axes === 3 ? stride * 2 : 0) | 0;
    const toRadius = isBox || centers ? 0 : stride * axes;
    const sides = isF32 ? arena.f32 : f64;
    const xs = isF32 ? wordColumn(i32, cluster, Lane.geometry) : doubleColumn(i32, cluster, Lane.geometry);
    const baseX = isF32 ? originOf(arena, cluster, 0) : 0;
    const baseY = isF32 ? originOf(arena, cluster, 1) : 0;
    const baseZ = isF32 ? originOf(arena, cluster, 2) : 0;
    let { end } = ranking;
    // Without each `| 0`, V8 takes a word with its top bit set through f64.
    for (let first = 0, rest = low | 0; first < Limit.lanes; first += Limit.lanes / 2, rest = high | 0) {
      for (; rest !== 0; rest &= (rest - 1) | 0, end += Ranked.numbers) {
        const lane = first + lowestBit(rest);
        const at = (xs + lane) | 0;
        const x = gapAt(sides, at, toUpper, baseX, minX);
        const y = gapAt(sides, at + stride, toUpper, baseY, minY);
        const z = toZ === 0 ? 0 : gapAt(sides, at + toZ, toUpper, baseZ, minZ);
        const radius = toRadius === 0 ? 0 : sides[at + toRadius];
        const id = idAt(arena, cluster, lane);
        rows[end + Ranked.distance] = distanceAcross(x, y, z, radius);
        rows[end + Ranked.id] = id;
      }
    }
    ranking.end = end;
  }

  measureBox(box: RoundedBox): void {
    this.measureBody(box);
  }

  writeNormal(body: RoundedBox, normal: Float64Array): void {
    const { minX, minY, minZ, is3D } = this.origin;
    outwardNormal(body, minX, minY, minZ, is3D && body.is3D, normal);
  }

  load(): number {
    return 0;
  }
}
