import { distanceAcross, offsetFrom, RoundedBox } from '../../shapes/rounded-box.js';
import { firstFrom } from '../../shapes/sorted-by-x.js';
import type { Point, View } from '../view.js';
import type { Tracks } from './tracks.js';

/** A view's eyes in the order of x. Each poll makes a new list of them. */
const sortedEyes = new WeakMap<readonly Point[], Point[]>();
const body = new RoundedBox();

/** From the observer or its nearest eye to a track's body. 0 for a body that cannot be counted in steps. */
export function distanceTo(view: View, tracks: Tracks, track: number): number {
  const { coordinateCount, archetype, columns } = tracks.table;
  if (coordinateCount === 0) return 0;
  const { axes, isBox } = archetype;
  const { step, stepsPerUnit } = columns[0];
  body.setColumns(tracks.stepsOf(track, isBox ? 2 * axes : axes + 1), axes, isBox);
  const distance = stepsFrom(view, stepsPerUnit);
  return (view.eyePoints.length === 0 ? distance : stepsFromEyes(view.eyePoints, stepsPerUnit, distance)) * step || 0;
}

function stepsFrom({ x, y, z, is3D }: Point, stepsPerUnit: number): number {
  const gapX = offsetFrom(body.minX, body.maxX, x * stepsPerUnit);
  const gapY = offsetFrom(body.minY, body.maxY, y * stepsPerUnit);
  const gapZ = is3D && body.is3D ? offsetFrom(body.minZ, body.maxZ, z * stepsPerUnit) : 0;
  return distanceAcross(gapX, gapY, gapZ, body.radius);
}

/** The least of `most` and the eyes' distances. It looks to either side of the body until x alone is too far. */
function stepsFromEyes(points: readonly Point[], stepsPerUnit: number, most: number): number {
  let eyes = sortedEyes.get(points);
  if (eyes === undefined) {
    eyes = points.toSorted((a, b) => a.x - b.x);
    sortedEyes.set(points, eyes);
  }
  const first = firstFrom(eyes, body.minX / stepsPerUnit);
  let least = most;
  for (let before = first - 1, after = first; ; before--, after++) {
    const isBeforeNear = before >= 0 && body.minX - eyes[before].x * stepsPerUnit - body.radius < least;
    const isAfterNear = after < eyes.length && eyes[after].x * stepsPerUnit - body.maxX - body.radius < least;
    if (!isBeforeNear && !isAfterNear) return least;
    if (isBeforeNear) least = Math.min(least, stepsFrom(eyes[before], stepsPerUnit));
    if (isAfterNear) least = Math.min(least, stepsFrom(eyes[after], stepsPerUnit));
  }
}
