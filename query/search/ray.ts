// Distance along a ray, which may sweep a ball. The direction keeps the caller's proportions and is not normalised,
// so that whole-number rays graze whole-number corners exactly.

import { Probe, ProbeFlag } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { normalize, offsetFrom, outwardNormal, RoundedBox } from '../shapes/rounded-box.js';
import { type Metric, measureEach } from './metric.js';
import type { Ranking } from './ranking.js';

export class RayMetric implements Metric {
  readonly origin = new RoundedBox();
  readonly spread = new RoundedBox();
  distance = 0.5;
  private readonly direction = new Float64Array(3);
  private length = 0.5;
  /** The distance along the ray that a unit along each axis takes. */
  private paceX = 0.5;
  private paceY = 0.5;
  private paceZ = 0.5;
  private readonly body = new RoundedBox();
  /** The box of the body being measured, relative to the origin: its lower corner, then its upper one. */
  private readonly corners = new Float64Array(6);
  private readonly offset = new Float64Array(3);
  private readonly motion = new Float64Array(3);
  /** When `enterBox` got between the box's faces on each axis. */
  private readonly entries = new Float64Array(3);

  setDirection(dx: number, dy: number, dz: number): void {
    // Dividing by a power of two is exact, and keeps the squares in range.
    const largest = Math.max(Math.abs(dx), Math.abs(dy), Math.abs(dz));
    let scale = largest > 2 ** 100 || largest < 2 ** -100 ? 2 ** Math.floor(Math.log2(largest) - 0.5) || largest : 1;
    // Along an axis a unit direction is exact too, and spares each distance a division and a product that would round.
    if (+(dx !== 0) + +(dy !== 0) + +(dz !== 0) === 1) scale = largest;
    const { direction } = this;
    direction[0] = dx / scale;
    direction[1] = dy / scale;
    direction[2] = dz / scale;
    this.length = Math.sqrt(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2]);
  }

  measureBody(body: RoundedBox): void {
    const axes = this.relate(body);
    const radius = body.radius + this.origin.radius;
    if (radius === 0) this.enterBox(axes);
    else if (body.isBall) this.enterBall(axes, radius);
    else this.enterRoundedBox(axes, radius);
  }

  measureLanes(store: Store, cluster: number, low: number, high: number, centers: boolean, ranking: Ranking): void {
    measureEach(this, store, cluster, low, high, centers, ranking);
  }

  /** A side that the ray runs exactly along makes NaN, and so a miss, which the box's margin allows. */
  measureBox(box: RoundedBox): void {
    const { origin, paceX, paceY, paceZ } = this;
    const usesZ = box.is3D;
    const lowX = (box.minX - origin.minX) * paceX;
    const lowY = (box.minY - origin.minY) * paceY;
    const lowZ = usesZ ? (box.minZ - origin.minZ) * paceZ : 0;
    const highX = (box.maxX - origin.minX) * paceX;
    const highY = (box.maxY - origin.minY) * paceY;
    const highZ = usesZ ? (box.maxZ - origin.minZ) * paceZ : Infinity;
    const enter = Math.max(Math.min(lowX, highX), Math.min(lowY, highY), Math.min(lowZ, highZ), 0);
    const exit = Math.min(Math.max(lowX, highX), Math.max(lowY, highY), Math.max(lowZ, highZ));
    this.distance = enter <= exit ? enter : Number.NaN;
  }

  writeNormal(body: RoundedBox, normal: Float64Array): void {
    const { origin, direction } = this;
    const usesZ = origin.is3D && body.is3D;
    if (this.distance > 0 && body.radius + origin.radius === 0) {
      const { entries } = this;
      const face = entries.indexOf(Math.max(entries[0], entries[1], usesZ ? entries[2] : 0));
      for (let axis = 0; axis < 3; axis++)
        normal[axis] = (body.isBall && (axis < 2 || usesZ)) || axis === face ? 0 - direction[axis] : 0;
      normalize(normal);
      return;
    }
    // Relative to the origin, so that the hit point keeps its precision far out in the world.
    const { corners } = this;
    const time = this.distance / this.length;
    this.body.setBox(corners[0], corners[1], corners[2], corners[3], corners[4], corners[5], usesZ);
    outwardNormal(this.body, direction[0] * time, direction[1] * time, direction[2] * time, usesZ, normal);
  }

  load(scratch: Float64Array): number {
    const { direction, length } = this;
    const x = direction[0] / length;
    const y = direction[1] / length;
    const z = direction[2] / length;
    this.paceX = 1 / x;
    this.paceY = 1 / y;
    this.paceZ = 1 / z;
    this.spread.setBox(Math.min(x, 0), Math.min(y, 0), 0, Math.max(x, 0), Math.max(y, 0), 0, false);
    // Dividing first keeps the squares of a steep ray from underflowing. A vertical ray can have any bearing.
    const larger = Math.max(Math.abs(direction[0]), Math.abs(direction[1]));
    const east = larger > 0 ? direction[0] / larger : 1;
    const north = larger > 0 ? direction[1] / larger : 0;
    const toUnit = 1 / Math.sqrt(east * east + north * north);
    scratch[Probe.heading / 2] = x;
    scratch[Probe.heading / 2 + 1] = y;
    scratch[Probe.heading / 2 + 2] = z;
    scratch[Probe.bearing / 2] = east * toUnit;
    scratch[Probe.bearing / 2 + 1] = north * toUnit;
    scratch[Probe.up / 2] = -z * east * toUnit;
    scratch[Probe.up / 2 + 1] = -z * north * toUnit;
    scratch[Probe.up / 2 + 2] = (x * east + y * north) * toUnit;
    return ProbeFlag.ray;
  }

  /** Fills `corners`, and returns how many axes count. */
  private relate(core: RoundedBox): number {
    const { corners, origin } = this;
    corners[0] = core.minX - origin.minX;
    corners[1] = core.minY - origin.minY;
    corners[2] = core.minZ - origin.minZ;
    corners[3] = core.maxX - origin.minX;
    corners[4] = core.maxY - origin.minY;
    corners[5] = core.maxZ - origin.minZ;
    return origin.is3D && core.is3D ? 3 : 2;
  }

  private enterBox(axes: number): void {
    const { corners, direction, entries } = this;
    let enter = 0;
    let exit = Infinity;
    for (let axis = 0; axis < axes; axis++) {
      const speed = direction[axis];
      if (speed === 0) {
        entries[axis] = 0;
        if (corners[axis] > 0 || corners[3 + axis] < 0) exit = -1;
        continue;
      }
      const low = corners[axis] / speed;
      const high = corners[3 + axis] / speed;
      entries[axis] = Math.min(low, high);
      enter = Math.max(enter, Math.min(low, high));
      exit = Math.min(exit, Math.max(low, high));
    }
    // Times that overflow would compare as equal.
    this.distance = enter <= exit && enter < Infinity ? enter * this.length : Number.NaN;
  }

  private enterBall(axes: number, radius: number): void {
    const { offset, motion } = this;
    for (let axis = 0; axis < 3; axis++) {
      offset[axis] = axis < axes ? this.corners[axis] : 0;
      motion[axis] = axis < axes ? this.direction[axis] : 0;
    }
    this.approach(radius, 0);
  }

  /**
   * Between the moments at which the ray crosses the box's faces, the nearest part of the box is one corner, edge or
   * face: a ball in just the axes on which the ray is outside. Each such stretch is tried in turn.
   */
  private enterRoundedBox(axes: number, radius: number): void {
    const { corners, direction, offset, motion } = this;
    for (let start = 0; start < Infinity; ) {
      let end = Infinity;
      for (let axis = 0; axis < 3; axis++) {
        const speed = direction[axis];
        offset[axis] = motion[axis] = 0;
        if (axis >= axes) continue;
        if (speed === 0) {
          offset[axis] = offsetFrom(corners[axis], corners[3 + axis], 0);
          continue;
        }
        const near = corners[speed > 0 ? axis : 3 + axis];
        const far = corners[speed > 0 ? 3 + axis : axis];
        const isBefore = start < near / speed;
        const isPast = start >= far / speed;
        if (!isPast) end = Math.min(end, (isBefore ? near : far) / speed);
        if (!isBefore && !isPast) continue;
        offset[axis] = isBefore ? near : far;
        motion[axis] = speed;
      }
      this.approach(radius, start * this.length);
      if (this.distance <= end * this.length) return;
      start = end;
    }
    this.distance = Number.NaN;
  }

  /** The first distance from `start` on at which a point that moves by `motion` is within `radius` of `offset`. */
  private approach(radius: number, start: number): void {
    const { offset, motion } = this;
    const speedSquared = motion[0] * motion[0] + motion[1] * motion[1] + motion[2] * motion[2];
    const isWithin = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] <= radius * radius;
    this.distance = isWithin && (start === 0 || speedSquared === 0) ? start : Number.NaN;
    if (this.distance === start || speedSquared === 0) return;
    const crossX = offset[1] * motion[2] - offset[2] * motion[1];
    const crossY = offset[2] * motion[0] - offset[0] * motion[2];
    const crossZ = offset[0] * motion[1] - offset[1] * motion[0];
    const halfChord = Math.sqrt(radius * radius * speedSquared - (crossX * crossX + crossY * crossY + crossZ * crossZ));
    const along = offset[0] * motion[0] + offset[1] * motion[1] + offset[2] * motion[2];
    const speed = Math.sqrt(speedSquared);
    const stretch = this.length / speed;
    if (((along + halfChord) / speed) * stretch >= start) {
      this.distance = Math.max(((along - halfChord) / speed) * stretch, start);
    }
  }
}
