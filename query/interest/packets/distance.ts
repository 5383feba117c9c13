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
  const gapAlong = (axis: number, point: number): number => {
    const min = tracks.stepsOf(track, axis);
    return offsetFrom(min, isBox ? tracks.stepsOf(track, axes + axis) : min, point * stepsPerUnit);
  };
  const gapZ = is3D && axes === 3 ? gapAlong(2, z) : 0;
  return distanceAcross(gapAlong(0, x), gapAlong(1, y), gapZ, isBox ? 0 : tracks.stepsOf(track, axes)) * step;
}
