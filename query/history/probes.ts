// The aims as tests of one body at a time, for bodies that are in no page. They follow the same rules as the kernels.

import type { Metric } from '../search/metric.js';
import { PointMetric } from '../search/nearest.js';
import { RayMetric } from '../search/ray.js';
import { Aim } from '../shapes/aim.js';
import type { Planes } from '../shapes/plane-set.js';
import { RoundedBox } from '../shapes/rounded-box.js';

/** Outweighs rounding, as a share of the numbers that were rounded. */
export const SLACK = 2 ** -40;

/** Results come back in `distance`, since returning an f64 would allocate. */
export interface Probe {
  /** NaN for a miss. Every hit of an area is at 0. */
  distance: number;
  /** Gives the distance of a body. */
  measure(body: RoundedBox): void;
  /** Gives at most the distance of any body that lies inside `box`. */
  estimate(box: RoundedBox): void;
}

function gapBetween(minA: number, maxA: number, minB: number, maxB: number): number {
  return Math.max(minA - maxB, minB - maxA, 0);
}

/** A box, a circle or a sphere. */
export class OverlapProbe implements Probe {
  readonly box: RoundedBox;
  isRound = true;
  distance = 0.5;

  constructor(box = new RoundedBox()) {
    this.box = box;
  }

  measure(body: RoundedBox): void {
    const { box } = this;
    const x = gapBetween(body.minX, body.maxX, box.minX, box.maxX);
    const y = gapBetween(body.minY, body.maxY, box.minY, box.maxY);
    const z = box.is3D && body.is3D ? gapBetween(body.minZ, body.maxZ, box.minZ, box.maxZ) : 0;
    const radiusSum = body.radius + box.radius;
    // Squaring would lose a tiny gap between two boxes to underflow.
    const touches = this.isRound || radiusSum > 0 ? x * x + y * y + z * z <= radiusSum * radiusSum : x + y + z === 0;
    const isAimed = box.minX <= box.maxX && box.minY <= box.maxY && box.minZ <= box.maxZ && box.radius >= 0;
    this.distance = touches && isAimed ? 0 : Number.NaN;
  }

  estimate(box: RoundedBox): void {
    this.measure(box);
  }
}

export class ConvexProbe implements Probe {
  distance = 0.5;
  /** `nx, ny, nz, d` for each plane. */
  private readonly planes: number[];
  private readonly tallBox = new RoundedBox();

  /** The planes must have been checked. */
  constructor(planes: Planes) {
    this.planes = Array.from<number | ArrayLike<number>>(planes).flatMap((item) =>
      typeof item === 'number' ? item : [item[0], item[1], item.length === 4 ? item[2] : 0, item[item.length - 1]],
    );
  }

  measure({ minX, minY, minZ, maxX, maxY, maxZ, radius }: RoundedBox): void {
    const { planes } = this;
    this.distance = 0;
    for (let at = 0; at < planes.length && this.distance === 0; at += 4) {
      const nx = planes[at];
      const ny = planes[at + 1];
      const nz = planes[at + 2];
      const depth = nx * (nx > 0 ? maxX : minX) + ny * (ny > 0 ? maxY : minY) + nz * (nz > 0 ? maxZ : minZ);
      if (depth + planes[at + 3] + radius * Math.sqrt(nx * nx + ny * ny + nz * nz) < 0) this.distance = Number.NaN;
    }
  }

  /** A tilted plane meets a circle as it would a sphere, so a 2D box stands for bodies as high as it is wide. */
  estimate(box: RoundedBox): void {
    const { minX, minY, minZ, maxX, maxY, maxZ, is3D } = box;
    const halfHeight = is3D ? 0 : (maxX - minX) / 2;
    this.tallBox.setBox(minX, minY, minZ - halfHeight, maxX, maxY, maxZ + halfHeight, true);
    this.measure(this.tallBox);
  }
}

export class NearestProbe implements Probe {
  readonly metric: Metric = new PointMetric(new Aim());
  distance = 0.5;

  measure(body: RoundedBox): void {
    this.metric.measureBody(body);
    this.distance = this.metric.distance;
  }

  estimate(box: RoundedBox): void {
    this.measure(box);
    this.distance *= 1 - SLACK;
  }
}

export class RayProbe implements Probe {
  readonly metric = new RayMetric();
  distance = 0.5;
  /** The distance along the ray that a unit along each axis takes. */
  private paceX = 0.5;
  private paceY = 0.5;
  private paceZ = 0.5;
  /** The level unit vector across the ray. NaN for an upright ray, which then has every body measured. */
  private sideX = 0.5;
  private sideY = 0.5;
  /** How much wider the quick tests take a body to be. It is never 0, so that no ray runs exactly along a side. */
  private margin = 0.5;

  aim(x: number, y: number, z: number, dx: number, dy: number, dz: number, radius: number, is3D: boolean): void {
    this.metric.origin.setBall(x, y, z, radius, is3D);
    this.metric.setDirection(dx, dy, dz);
    // Dividing first keeps the squares from overflowing or vanishing.
    const largest = Math.max(Math.abs(dx), Math.abs(dy), Math.abs(dz));
    const east = dx / largest;
    const north = dy / largest;
    const up = dz / largest;
    const length = Math.sqrt(east * east + north * north + up * up);
    this.paceX = length / east;
    this.paceY = length / north;
    this.paceZ = length / up;
    const levelLength = Math.hypot(east, north);
    this.sideX = north / levelLength;
    this.sideY = -east / levelLength;
    this.margin = radius + (Math.abs(x) + Math.abs(y) + Math.abs(z) + radius) * SLACK + 1e-150;
  }

  /** Most bodies lie well to one side of the ray as seen from above, which takes far less time to find out. */
  measure(body: RoundedBox): void {
    const { metric, sideX, sideY } = this;
    const x = body.minX - metric.origin.minX;
    const y = body.minY - metric.origin.minY;
    const size = body.maxX - body.minX + (body.maxY - body.minY) + body.radius;
    const limit = (size + this.margin) * (1 + SLACK) + (Math.abs(x) + Math.abs(y)) * SLACK;
    this.distance = Number.NaN;
    if (Math.abs(x * sideX + y * sideY) > limit) return;
    metric.measureBody(body);
    this.distance = metric.distance;
  }

  estimate(box: RoundedBox): void {
    const { paceX, paceY, paceZ, margin } = this;
    const { origin } = this.metric;
    const usesZ = origin.is3D && box.is3D;
    const lowX = (box.minX - origin.minX - margin) * paceX;
    const lowY = (box.minY - origin.minY - margin) * paceY;
    const lowZ = usesZ ? (box.minZ - origin.minZ - margin) * paceZ : 0;
    const highX = (box.maxX - origin.minX + margin) * paceX;
    const highY = (box.maxY - origin.minY + margin) * paceY;
    const highZ = usesZ ? (box.maxZ - origin.minZ + margin) * paceZ : Infinity;
    const enter = Math.max(Math.min(lowX, highX), Math.min(lowY, highY), Math.min(lowZ, highZ), 0) * (1 - SLACK);
    const exit = Math.min(Math.max(lowX, highX), Math.max(lowY, highY), Math.max(lowZ, highZ));
    // A side that the ray runs along after all makes NaN, which must not count as a miss.
    this.distance = enter > exit || enter === Infinity ? Number.NaN : enter || 0;
  }
}
