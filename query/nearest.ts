import type { Archetype } from '../storage/archetype.js';
import type { Arena } from '../storage/arena.js';
import { AimFlag, Scratch } from '../storage/layout.js';
import type { Aim } from './aim.js';
import { type Core, outwardNormal, surfaceDistance } from './core.js';
import type { Filter } from './filter.js';
import type { Metric } from './metric.js';

/** Distances round, so bounds on them keep this share, and this many cells, to spare. */
const MARGIN = 2 ** -30;

/** Distance from the centre of a round aim to a body's surface. */
export class PointMetric implements Metric {
  readonly origin: Core;
  readonly isRound = true;
  distance = 0.5;
  private readonly aim: Aim;

  constructor(aim: Aim) {
    this.aim = aim;
    this.origin = aim.core;
  }

  measureBody(body: Core): void {
    this.distance = surfaceDistance(this.origin, body);
  }

  measureLanes(arena: Arena, _table: Archetype, cluster: number, low: number, high: number): void {
    arena.kernels.measure(cluster, low, high);
  }

  measureBox(box: Core): void {
    this.distance = surfaceDistance(this.origin, box) * (1 - MARGIN);
  }

  measureExit(toMinX: number, toMinY: number, toMaxX: number, toMaxY: number): void {
    this.distance = Math.max(Math.min(toMinX, toMinY, toMaxX, toMaxY) * (1 - MARGIN), 0);
  }

  writeNormal(body: Core, normal: Float64Array): void {
    const { minX, minY, minZ, is3D } = this.origin;
    outwardNormal(body, minX, minY, minZ, is3D && body.is3D, normal);
  }

  load(arena: Arena, filter: Filter): void {
    this.aim.kind = AimFlag.round;
    this.aim.load(arena, filter);
  }

  narrow(arena: Arena, _cluster: number, bound: number): void {
    arena.scratchF64[Scratch.aimRadius / 2] = bound + (bound + arena.cellSize) * MARGIN;
  }

  guessReach(box: Core, population: number, count: number): number {
    // Two standard deviations over the count, so that the guess seldom falls short.
    const share = (count + 2 * Math.sqrt(count) + 2) / population;
    const area = (box.maxX - box.minX) * (box.maxY - box.minY) * share;
    const inPlane = Math.sqrt(area / Math.PI);
    if (!this.origin.is3D || !box.is3D) return inPlane;
    return Math.max(inPlane, Math.cbrt((area * (box.maxZ - box.minZ) * 3) / (4 * Math.PI)));
  }
}
