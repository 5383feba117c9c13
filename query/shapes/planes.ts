// Makes the planes for `convex` from what a game already has.

import { checkOptions, isList, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';

/** How `frustumPlanes` reads a matrix. */
export interface FrustumOptions {
  /** The depth range of clip space: `'negativeOneToOne'` (the default; WebGL) or `'zeroToOne'` (WebGPU, Direct3D). */
  readonly depth?: 'negativeOneToOne' | 'zeroToOne';
}

/**
 * The planes of a camera's view, for `convex`, from a column-major view-projection matrix such as three.js and
 * gl-matrix keep. A far plane at infinity is left out.
 */
export function frustumPlanes(viewProjection: ArrayLike<number>, options: FrustumOptions = {}): number[] {
  checkOptions(options, ['depth'], 'frustumPlanes');
  const { depth = 'negativeOneToOne' } = options;
  if (depth !== 'negativeOneToOne' && depth !== 'zeroToOne') {
    fail('INVALID_OPTION', `frustumPlanes: depth must be 'negativeOneToOne' or 'zeroToOne', got ${show(depth)}`);
  }
  if (!isList(viewProjection) || viewProjection.length !== 16 || !Array.from(viewProjection).every(Number.isFinite)) {
    fail('INVALID_QUERY', `frustumPlanes needs 16 finite numbers, got ${show(viewProjection)}`);
  }
  // Each side of clip space says that w, plus or minus one coordinate, is not negative.
  const side = (row: number, sign: number, wShare = 1): number[] =>
    [0, 4, 8, 12].map((column) => wShare * viewProjection[column + 3] + sign * viewProjection[column + row]);
  const sides = [
    side(0, 1),
    side(0, -1),
    side(1, 1),
    side(1, -1),
    side(2, 1, depth === 'zeroToOne' ? 0 : 1),
    side(2, -1),
  ];
  const planes = sides.flatMap((plane) => {
    const length = Math.hypot(plane[0], plane[1], plane[2]);
    return length === 0 ? [] : plane.map((value) => value / length);
  });
  if (planes.length < 5 * 4) fail('INVALID_QUERY', `frustumPlanes: ${show(viewProjection)} is not a projection`);
  return planes;
}

/**
 * The planes of a 2D view cone, for `convex`: its two edges, and a straight far side at `range`.
 * `halfAngle` is in radians, up to a quarter turn.
 */
export function conePlanes(
  x: number,
  y: number,
  dx: number,
  dy: number,
  halfAngle: number,
  range = Infinity,
): number[] {
  const length = Math.hypot(dx, dy);
  if (![x, y, dx, dy].every(Number.isFinite) || length === 0) {
    fail('INVALID_QUERY', `conePlanes needs a finite position and a non-zero direction, got ${show([x, y, dx, dy])}`);
  }
  if (!(halfAngle >= 0 && halfAngle <= Math.PI / 2)) {
    fail('INVALID_QUERY', `conePlanes: halfAngle must be from 0 to PI / 2, got ${show(halfAngle)}`);
  }
  if (!(range >= 0)) fail('INVALID_QUERY', `conePlanes: range must not be negative, got ${show(range)}`);
  const sin = Math.sin(halfAngle);
  const cos = Math.cos(halfAngle);
  const planes: number[] = [];
  const addPlane = (forward: number, left: number, depth: number): void => {
    const nx = (forward * dx - left * dy) / length;
    const ny = (forward * dy + left * dx) / length;
    planes.push(nx, ny, 0, depth - (nx * x + ny * y));
  };
  addPlane(sin, cos, 0);
  addPlane(sin, -cos, 0);
  // Without the plane through the eye, a wide body some way behind a narrow cone would straddle both edges.
  addPlane(1, 0, 0);
  if (range < Infinity) addPlane(-1, 0, range);
  return planes;
}
