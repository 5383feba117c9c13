import { distanceAcross, offsetFrom, type RoundedBox } from '../shapes/rounded-box.js';
import { firstFrom } from '../shapes/sorted-by-x.js';
import type { Point, View } from './view.js';

/** A view's eyes in the order of x. Each poll makes a new list of them. */
const sortedEyes = new WeakMap<readonly Point[], Point[]>();

/** From the observer or its nearest eye to a body. The body and the result are in world units times `scale`. */
export function distanceFromEyes(view: View, body: RoundedBox, scale: number): number {
  const distance = distanceFrom(view, body, scale);
  return view.eyePoints.length === 0 ? distance : leastDistance(view.eyePoints, body, scale, distance);
}

function distanceFrom({ x, y, z, is3D }: Point, body: RoundedBox, scale: number): number {
  const gapX = offsetFrom(body.minX, body.maxX, x * scale);
  const gapY = offsetFrom(body.minY, body.maxY, y * scale);
  const gapZ = is3D && body.is3D ? offsetFrom(body.minZ, body.maxZ, z * scale) : 0;
  return distanceAcross(gapX, gapY, gapZ, body.radius);
}

/** The least of `most` and the eyes' distances. It looks to either side of the body until x alone is too far. */
function leastDistance(points: readonly Point[], body: RoundedBox, scale: number, most: number): number {
  let eyes = sortedEyes.get(points);
  if (eyes === undefined) {
    eyes = points.toSorted((a, b) => a.x - b.x);
    sortedEyes.set(points, eyes);
  }
  const first = firstFrom(eyes, body.minX / scale);
  let least = most;
  for (let before = first - 1, after = first; ; before--, after++) {
    const isBeforeNear = before >= 0 && body.minX - eyes[before].x * scale - body.radius < least;
    const isAfterNear = after < eyes.length && eyes[after].x * scale - body.maxX - body.radius < least;
    if (!isBeforeNear && !isAfterNear) return least;
    if (isBeforeNear) least = Math.min(least, distanceFrom(eyes[before], body, scale));
    if (isAfterNear) least = Math.min(least, distanceFrom(eyes[after], body, scale));
  }
}
