// The planes of a convex aim. Inside is where normal . point + offset >= 0.

import { grown } from '../../storage/base/arrays.js';
import { isList, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { HYSTERESIS, Limit } from '../../storage/layout/clusters.js';
import { SpaceRecord } from '../../storage/layout/globals.js';
import { Plane, Scratch } from '../../storage/layout/scratch.js';
import type { Grid } from '../../storage/space/grid.js';
import { MAX_HALF_EXTENT_CELLS } from '../../storage/space/place.js';
import { reachCells } from '../../storage/space/reach.js';
import type { Store } from '../../storage/store.js';
import type { RoundedBox } from './rounded-box.js';

/** Four numbers a plane, `nx, ny, nz, d`, in one list; or a list of `[nx, ny, nz, d]` or `[nx, ny, d]`. */
export type Planes = ArrayLike<number> | readonly ArrayLike<number>[];

const STRIDE = Plane.words / 2;
/** Clipping rounds, so the polygon keeps this many cells of margin. */
const CLIP_MARGIN_CELLS = 2 ** -12;

// The polygon being clipped, as x and y pairs, and its next version. Each plane adds at most one corner.
let polygon = new Float64Array((Limit.planes + 8) * 4);
let clipped = new Float64Array(polygon.length);

function refuse(problem: string): never {
  return fail('INVALID_QUERY', `convex: ${problem}`);
}

export class PlaneSet {
  count = 0;
  private values = new Float64Array(6 * STRIDE);

  /** Replaces the planes with a user's. */
  parse(planes: Planes): void {
    if (!isList(planes)) refuse(`planes must be an array, got ${show(planes)}`);
    const isFlat = planes.length === 0 || typeof planes[0] === 'number';
    const count = isFlat ? planes.length / 4 : planes.length;
    if (!Number.isInteger(count)) refuse(`a flat list has 4 numbers a plane (nx, ny, nz, d), got ${planes.length}`);
    if (count > Limit.planes) refuse(`${count} planes are more than the limit of ${Limit.planes}`);
    this.count = 0;
    for (let index = 0; index < count; index++) {
      const plane = (isFlat ? planes : planes[index]) as ArrayLike<number>;
      const at = isFlat ? index * 4 : 0;
      const size = isFlat ? 4 : isList(plane) ? plane.length : 0;
      if (size !== 3 && size !== 4) refuse(`plane ${index} must be [nx, ny, nz, d] or [nx, ny, d], got ${show(plane)}`);
      const nz = size === 4 ? plane[at + 2] : 0;
      const offset = plane[at + size - 1];
      const isUsable =
        Number.isFinite(plane[at]) && Number.isFinite(plane[at + 1]) && Number.isFinite(nz) && Number.isFinite(offset);
      if (!isUsable || !this.add(plane[at], plane[at + 1], nz, offset)) {
        refuse(
          `plane ${index} needs finite numbers and a non-zero normal, got ${show([plane[at], plane[at + 1], nz, offset])}`,
        );
      }
    }
  }

  /** False if the normal has no usable length. */
  private add(nx: number, ny: number, nz: number, offset: number): boolean {
    const length = Math.sqrt(nx * nx + ny * ny + nz * nz);
    if (!(length > 1e-150 && length < 1e150)) return false;
    const at = this.count++ * STRIDE;
    if (at === this.values.length) this.values = grown(this.values, 0);
    const { values } = this;
    values[at + Plane.normal / 2] = nx;
    values[at + Plane.normal / 2 + 1] = ny;
    values[at + Plane.normal / 2 + 2] = nz;
    values[at + Plane.offset / 2] = offset;
    values[at + Plane.length / 2] = length;
    values[at + Plane.inverseLength / 2] = 1 / length;
    return true;
  }

  load(scratchF64: Float64Array, scratchI32: Int32Array): void {
    for (let at = 0; at < this.count * STRIDE; at++) scratchF64[Scratch.planes / 2 + at] = this.values[at];
    scratchI32[Scratch.planeCount] = this.count;
  }

  /**
   * Sets `bounds` around the middle of each cell that can hold a match: the world's rectangle, clipped by each plane
   * after moving it out by the most that a cell's bodies extend from its middle. An inverted box if there is none.
   */
  bound({ arena }: Store, grid: Grid, bounds: RoundedBox): void {
    const { i32, cellSize } = arena;
    const low = (axis: number): number => (grid.minCell(axis) - 1) * cellSize;
    const high = (axis: number): number => (grid.maxCell(axis) + 2) * cellSize;
    polygon[0] = polygon[6] = low(0);
    polygon[1] = polygon[3] = low(1);
    polygon[2] = polygon[4] = high(0);
    polygon[5] = polygon[7] = high(1);
    // Inside a merged cell, a body may overhang its square by as much as it ever could.
    const overhang = Math.max(
      reachCells(arena),
      i32[grid.record + SpaceRecord.highestCellLevel] > 0 ? MAX_HALF_EXTENT_CELLS + HYSTERESIS : 0,
    );
    const extent = (0.5 + overhang + CLIP_MARGIN_CELLS) * cellSize;
    let length = 8;
    for (let at = 0; at < this.count * STRIDE; at += STRIDE) {
      const nx = this.values[at + Plane.normal / 2];
      const ny = this.values[at + Plane.normal / 2 + 1];
      const nz = this.values[at + Plane.normal / 2 + 2];
      const slack = Math.max(nz * low(2), nz * high(2)) + (Math.abs(nx) + Math.abs(ny) + Math.abs(nz)) * extent;
      length = clip(length, nx, ny, this.values[at + Plane.offset / 2] + slack);
    }
    bounds.setBox(Infinity, Infinity, 0, -Infinity, -Infinity, 0, false);
    for (let at = 0; at < length; at += 2) {
      bounds.minX = Math.min(bounds.minX, polygon[at]);
      bounds.maxX = Math.max(bounds.maxX, polygon[at]);
      bounds.minY = Math.min(bounds.minY, polygon[at + 1]);
      bounds.maxY = Math.max(bounds.maxY, polygon[at + 1]);
    }
    bounds.minX = (Math.ceil(bounds.minX / cellSize - 0.5) + 0.5) * cellSize;
    bounds.minY = (Math.ceil(bounds.minY / cellSize - 0.5) + 0.5) * cellSize;
    bounds.maxX = (Math.floor(bounds.maxX / cellSize - 0.5) + 0.5) * cellSize;
    bounds.maxY = (Math.floor(bounds.maxY / cellSize - 0.5) + 0.5) * cellSize;
  }
}

/** Cuts the polygon with a line, and returns its new length. */
function clip(length: number, nx: number, ny: number, offset: number): number {
  let kept = 0;
  for (let at = 0, previous = length - 2; at < length; previous = at, at += 2) {
    const before = nx * polygon[previous] + ny * polygon[previous + 1] + offset;
    const after = nx * polygon[at] + ny * polygon[at + 1] + offset;
    if (before < 0 !== after < 0) {
      const share = before / (before - after);
      clipped[kept++] = polygon[previous] + share * (polygon[at] - polygon[previous]);
      clipped[kept++] = polygon[previous + 1] + share * (polygon[at + 1] - polygon[previous + 1]);
    }
    if (!(after < 0)) {
      clipped[kept++] = polygon[at];
      clipped[kept++] = polygon[at + 1];
    }
  }
  const result = clipped;
  clipped = polygon;
  polygon = result;
  return kept;
}
