// An aim as plain data, which the oracle answers and `aimCursor` hands to the engine.
// A vector's length, 2 or 3, chooses between calls such as `box` and `box3`.
import type { Cursor } from 'hinterland';
import { type Body, ball, isOutsidePlane, overlaps, type Vector } from './bodies.js';

export type RegionAim =
  | { kind: 'box'; min: Vector; max: Vector }
  | { kind: 'ball'; center: Vector; radius: number }
  | { kind: 'circles'; xs: number[]; ys: number[]; radius: number | number[] }
  | { kind: 'convex'; planes: Vector[] };
export type NearestAim = { kind: 'nearest'; center: Vector; k: number; maxDistance?: number };
export type RayAim = { kind: 'ray'; origin: Vector; direction: Vector; maxDistance?: number; radius?: number };
export type Aim = (RegionAim | NearestAim | RayAim) & { except?: number };

export const isRegion = (aim: Aim): aim is RegionAim => aim.kind !== 'nearest' && aim.kind !== 'ray';

export function regionTest(aim: RegionAim): (body: Body) => boolean {
  if (aim.kind === 'convex') {
    const planes = aim.planes.map(([nx, ny, nz, d]) => ({ nx, ny, nz, d }));
    return (body) => !planes.some((plane) => isOutsidePlane(body, plane));
  }
  const parts = partsOf(aim).filter(({ min, max, radius }) => radius >= 0 && min.every((edge, i) => edge <= max[i]));
  return (body) => {
    for (const part of parts) if (overlaps(body, part)) return true;
    return false;
  };
}

function partsOf(aim: Exclude<RegionAim, { kind: 'convex' }>): Body[] {
  if (aim.kind === 'box') return [{ dimensions: aim.min.length, min: aim.min, max: aim.max, radius: 0 }];
  if (aim.kind === 'ball') return [ball(aim.center, aim.radius)];
  return aim.xs.map((x, i) => ball([x, aim.ys[i]], Array.isArray(aim.radius) ? aim.radius[i] : aim.radius));
}

export function aimCursor(cursor: Cursor, aim: Aim): Cursor {
  const aimed = callAim(cursor, aim);
  return aim.except === undefined ? aimed : aimed.except(aim.except);
}

function callAim(cursor: Cursor, aim: Aim): Cursor {
  switch (aim.kind) {
    case 'box': {
      const [[minX, minY, minZ], [maxX, maxY, maxZ]] = [aim.min, aim.max];
      return minZ === undefined ? cursor.box(minX, minY, maxX, maxY) : cursor.box3(minX, minY, minZ, maxX, maxY, maxZ);
    }
    case 'ball': {
      const [x, y, z] = aim.center;
      return z === undefined ? cursor.circle(x, y, aim.radius) : cursor.sphere(x, y, z, aim.radius);
    }
    case 'circles':
      return cursor.circles(aim.xs, aim.ys, aim.radius);
    case 'convex':
      return cursor.convex(aim.planes.flat());
    case 'nearest': {
      const [x, y, z] = aim.center;
      if (z === undefined) return cursor.nearest(x, y, aim.k, aim.maxDistance);
      return cursor.nearest3(x, y, z, aim.k, aim.maxDistance);
    }
    case 'ray': {
      const [[x, y, z], [dx, dy, dz]] = [aim.origin, aim.direction];
      if (z === undefined) return cursor.ray(x, y, dx, dy, aim.maxDistance, aim.radius);
      return cursor.ray3(x, y, z, dx, dy, dz, aim.maxDistance, aim.radius);
    }
  }
}
