import type { Space } from '../../storage/space/space.js';
import { distanceAcross, offsetFrom, type RoundedBox } from '../shapes/rounded-box.js';
import { firstFrom } from '../shapes/sorted-by-x.js';
import type { Point, View } from './view.js';

/** A view's eyes, sorted along the axis on which they spread further. Their place on it is `x`. */
interface EyeRow {
  readonly isAlongX: boolean;
  readonly eyes: readonly { readonly x: number; readonly point: Point }[];
}

/** Each poll makes a new list of points. */
const rows = new WeakMap<readonly Point[], EyeRow>();

/**
 * From the observer or its nearest eye to a body. The body and the result are in world units times `scale`. Given the
 * body's space, only the points in it count.
 */
export function distanceFromEyes(view: View, body: RoundedBox, scale: number, space?: Space): number {
  let least = distanceFrom(view, body, scale, space);
  if (view.eyePoints.length === 0) return least;
  const { isAlongX, eyes } = rows.get(view.eyePoints) ?? makeRow(view.eyePoints);
  const low = isAlongX ? body.minX : body.minY;
  const high = isAlongX ? body.maxX : body.maxY;
  const first = firstFrom(eyes, low / scale);
  // It looks to either side of the body until that axis alone is too far.
  for (let before = first - 1, after = first; ; before--, after++) {
    const isBeforeNear = before >= 0 && low - eyes[before].x * scale - body.radius < least;
    const isAfterNear = after < eyes.length && eyes[after].x * scale - high - body.radius < least;
    if (!isBeforeNear && !isAfterNear) return least;
    if (isBeforeNear) least = Math.min(least, distanceFrom(eyes[before].point, body, scale, space));
    if (isAfterNear) least = Math.min(least, distanceFrom(eyes[after].point, body, scale, space));
  }
}

function distanceFrom(point: Point, body: RoundedBox, scale: number, space: Space | undefined): number {
  if (space !== undefined && point.space !== space) return Infinity;
  const gapX = offsetFrom(body.minX, body.maxX, point.x * scale);
  const gapY = offsetFrom(body.minY, body.maxY, point.y * scale);
  const gapZ = point.is3D && body.is3D ? offsetFrom(body.minZ, body.maxZ, point.z * scale) : 0;
  return distanceAcross(gapX, gapY, gapZ, body.radius);
}

function makeRow(points: readonly Point[]): EyeRow {
  const [byX, byY] = (['x', 'y'] as const).map((axis) =>
    points.map((point) => ({ x: point[axis], point })).sort((a, b) => a.x - b.x),
  );
  const last = points.length - 1;
  const isAlongX = byX[last].x - byX[0].x >= byY[last].x - byY[0].x;
  const row = { isAlongX, eyes: isAlongX ? byX : byY };
  rows.set(points, row);
  return row;
}
