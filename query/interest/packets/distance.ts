import { distanceAcross, offsetFrom } from '../../shapes/rounded-box.js';
import type { Point, View } from '../view.js';
import type { Tracks } from './tracks.js';

/** From the observer or its nearest eye to a track's body. 0 for a body that cannot be counted in steps. */
export function distanceTo(view: View, tracks: Tracks, track: number): number {
  if (tracks.table.coordinateCount === 0) return 0;
  let distance = distanceFrom(view, tracks, track);
  for (let at = 0; at < view.eyePoints.length; at++) {
    distance = Math.min(distance, distanceFrom(view.eyePoints[at], tracks, track));
  }
  return distance || 0;
}

function distanceFrom({ x, y, z, is3D }: Point, tracks: Tracks, track: number): number {
  const { axes, isBox } = tracks.table.archetype;
  const { step, stepsPerUnit } = tracks.table.columns[0];
  const steps = tracks.stepsOf(track, isBox ? 2 * axes : axes + 1);
  const max = isBox ? axes : 0;
  const gapX = offsetFrom(steps[0], steps[max], x * stepsPerUnit);
  const gapY = offsetFrom(steps[1], steps[max + 1], y * stepsPerUnit);
  const gapZ = is3D && axes === 3 ? offsetFrom(steps[2], steps[max + 2], z * stepsPerUnit) : 0;
  return distanceAcross(gapX, gapY, gapZ, isBox ? 0 : steps[axes]) * step;
}
