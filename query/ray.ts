// Distance along a ray, which may sweep a ball. The direction keeps the caller's proportions and is not normalised,
// so that whole-number rays graze whole-number corners exactly.

import type { Archetype } from '../storage/archetype.js';
import type { Arena } from '../storage/arena.js';
import { nextLane } from '../storage/lanes.js';
import { AimFlag, Cluster, Limit, Scratch, Shape } from '../storage/layout.js';
import { Aim } from './aim.js';
import { Core, normalize, offsetFrom, outwardNormal } from './core.js';
import type { Filter } from './filter.js';
import type { Metric } from './metric.js';
import { PlaneSet } from './plane-set.js';

/** The corridor, and the boxes of the search, are this many cells wider than they must be, to outweigh rounding. */
const MARGIN_CELLS = 2 ** -17;
const MARGIN = 2 ** -40;

export class RayMetric implements Metric {
  /** Its radius is the swept ball's. */
  readonly origin = new Core();
  readonly isRound = false;
  distance = 0.5;
  private readonly direction = new Float64Array(3);
  private length = 0.5;
  private margin = 0.5;
  private readonly corridor = new Aim();
  private readonly body = new Core();
  private readonly planes = new PlaneSet();
  /** How many of the corridor's planes are upright, and so hold for a 2D table too. */
  private uprightPlanes = 0;
  /** The core being measured, relative to the origin: its lower corner, then its upper one. */
  private readonly corners = new Float64Array(6);
  private readonly offset = new Float64Array(3);
  private readonly motion = new Float64Array(3);
  /** The axis of the face through which `enterBox` entered, or -1 from inside. */
  private face = -1;

  constructor() {
    this.corridor.kind = AimFlag.convex;
    this.corridor.planes = this.planes;
  }

  setDirection(dx: number, dy: number, dz: number): void {
    // A power of two changes no digit, and keeps the squares in range.
    const largest = Math.max(Math.abs(dx), Math.abs(dy), Math.abs(dz));
    const scale = largest > 2 ** 100 || largest < 2 ** -100 ? 2 ** Math.floor(Math.log2(largest) - 0.5) || largest : 1;
    const { direction } = this;
    direction[0] = dx / scale;
    direction[1] = dy / scale;
    direction[2] = dz / scale;
    this.length = Math.sqrt(direction[0] ** 2 + direction[1] ** 2 + direction[2] ** 2);
  }

  measureBody(body: Core): void {
    const axes = this.relate(body, 0);
    const reach = body.radius + this.origin.radius;
    if (reach === 0) this.enterBox(axes);
    else if (body.isBall) this.enterBall(axes, reach);
    else this.enterRoundedBox(axes, reach);
  }

  measureLanes(arena: Arena, table: Archetype, cluster: number, low: number, high: number, centers: boolean): void {
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      this.body.readMatched(arena, table, cluster, lane, centers);
      this.measureBody(this.body);
      arena.scratchF64[Scratch.distances / 2 + lane] = this.distance;
    }
  }

  measureBox(box: Core): void {
    this.enterBox(this.relate(box, this.origin.radius + this.margin));
    this.distance *= 1 - MARGIN;
  }

  measureExit(toMinX: number, toMinY: number, toMaxX: number, toMaxY: number): void {
    const { direction } = this;
    const reach = this.origin.radius + this.margin;
    const alongX = ((direction[0] < 0 ? toMinX : toMaxX) - reach) / Math.abs(direction[0]);
    const alongY = ((direction[1] < 0 ? toMinY : toMaxY) - reach) / Math.abs(direction[1]);
    const isOutside = Math.min(toMinX, toMinY, toMaxX, toMaxY) <= reach;
    this.distance = isOutside ? 0 : Math.min(alongX, alongY) * this.length * (1 - MARGIN);
  }

  writeNormal(body: Core, normal: Float64Array): void {
    const { origin, direction } = this;
    const usesZ = origin.is3D && body.is3D;
    if (this.distance > 0 && body.radius + origin.radius === 0) {
      for (let axis = 0; axis < 3; axis++)
        normal[axis] = (body.isBall && (axis < 2 || usesZ)) || axis === this.face ? 0 - direction[axis] : 0;
      normalize(normal);
      return;
    }
    // Relative to the origin, so that the hit point keeps its precision far out in the world.
    const { corners } = this;
    const time = this.distance / this.length;
    this.corridor.core.setBox(corners[0], corners[1], corners[2], corners[3], corners[4], corners[5], usesZ);
    outwardNormal(this.corridor.core, direction[0] * time, direction[1] * time, direction[2] * time, usesZ, normal);
  }

  /** The kernels keep the bodies in a corridor of planes around the ray. */
  load(arena: Arena, filter: Filter): void {
    const { origin, direction } = this;
    const dx = direction[0] / this.length;
    const dy = direction[1] / this.length;
    const dz = direction[2] / this.length;
    const flat = Math.sqrt(dx * dx + dy * dy);
    const scale = Math.abs(origin.minX) + Math.abs(origin.minY) + Math.abs(origin.minZ) + origin.radius;
    this.margin = arena.cellSize * MARGIN_CELLS + scale * 2 ** -49;
    this.planes.count = 0;
    if (flat > MARGIN) {
      this.addWalls(-dy / flat, dx / flat, 0);
      this.addWall(dx / flat, dy / flat, 0);
    } else if (flat === 0) {
      this.addWalls(1, 0, 0);
      this.addWalls(0, 1, 0);
    }
    this.uprightPlanes = this.planes.count;
    if (origin.is3D && flat > MARGIN) this.addWalls((-dx * dz) / flat, (-dy * dz) / flat, flat);
    this.corridor.load(arena, filter);
  }

  narrow({ i32, scratchI32 }: Arena, cluster: number): void {
    scratchI32[Scratch.planeCount] =
      cluster === 0 || i32[cluster + Cluster.flags] & Shape.is3D ? this.planes.count : this.uprightPlanes;
  }

  guessReach(): number {
    return Infinity;
  }

  private addWalls(nx: number, ny: number, nz: number): void {
    this.addWall(nx, ny, nz);
    this.addWall(-nx, -ny, -nz);
  }

  private addWall(nx: number, ny: number, nz: number): void {
    const { minX, minY, minZ, radius } = this.origin;
    this.planes.add(nx, ny, nz, radius + this.margin - (nx * minX + ny * minY + nz * minZ));
  }

  /** Fills `corners`, and returns how many axes count. */
  private relate(core: Core, growth: number): number {
    const { corners, origin } = this;
    corners[0] = core.minX - origin.minX - growth;
    corners[1] = core.minY - origin.minY - growth;
    corners[2] = core.minZ - origin.minZ - growth;
    corners[3] = core.maxX - origin.minX + growth;
    corners[4] = core.maxY - origin.minY + growth;
    corners[5] = core.maxZ - origin.minZ + growth;
    return origin.is3D && core.is3D ? 3 : 2;
  }

  private enterBox(axes: number): void {
    const { corners, direction } = this;
    let enter = 0;
    let exit = Infinity;
    this.face = -1;
    for (let axis = 0; axis < axes; axis++) {
      const speed = direction[axis];
      if (speed === 0) {
        if (corners[axis] > 0 || corners[3 + axis] < 0) exit = -1;
        continue;
      }
      const near = corners[speed > 0 ? axis : 3 + axis] / speed;
      const far = corners[speed > 0 ? 3 + axis : axis] / speed;
      if (far < exit) exit = far;
      if (near > enter) {
        enter = near;
        this.face = axis;
      }
    }
    this.distance = enter <= exit ? enter * this.length : Number.NaN;
  }

  private enterBall(axes: number, reach: number): void {
    const { offset, motion } = this;
    for (let axis = 0; axis < 3; axis++) {
      offset[axis] = axis < axes ? this.corners[axis] : 0;
      motion[axis] = axis < axes ? this.direction[axis] : 0;
    }
    this.approach(reach, 0);
  }

  /**
   * Between the moments at which the ray crosses the box's faces, the nearest part of the box is one corner, edge or
   * face: a ball in just the axes on which the ray is outside. Each such stretch is tried in turn.
   */
  private enterRoundedBox(axes: number, reach: number): void {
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
      this.approach(reach, start * this.length);
      if (this.distance <= end * this.length) return;
      start = end;
    }
    this.distance = Number.NaN;
  }

  /** The first distance from `start` on at which a point that moves by `motion` is within `reach` of `offset`. */
  private approach(reach: number, start: number): void {
    const { offset, motion } = this;
    const speedSquared = motion[0] * motion[0] + motion[1] * motion[1] + motion[2] * motion[2];
    const isWithin = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] <= reach * reach;
    this.distance = isWithin && (start === 0 || speedSquared === 0) ? start : Number.NaN;
    if (this.distance === start || speedSquared === 0) return;
    const crossX = offset[1] * motion[2] - offset[2] * motion[1];
    const crossY = offset[2] * motion[0] - offset[0] * motion[2];
    const crossZ = offset[0] * motion[1] - offset[1] * motion[0];
    const halfChord = Math.sqrt(reach * reach * speedSquared - (crossX * crossX + crossY * crossY + crossZ * crossZ));
    const along = offset[0] * motion[0] + offset[1] * motion[1] + offset[2] * motion[2];
    const speed = Math.sqrt(speedSquared);
    const stretch = this.length / speed;
    if (((along + halfChord) / speed) * stretch >= start) {
      this.distance = Math.max(((along - halfChord) / speed) * stretch, start);
    }
  }
}
