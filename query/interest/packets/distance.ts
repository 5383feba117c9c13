import { distanceAcross, offsetFrom } from '../../shapes/rounded-box.js';
import type { View } from '../view.js';
import { Pair } from '../wire/prediction.js';
import { Track, type Tracks } from './tracks.js';

/** From the observer or its nearest eye to a track's body. 0 for a body that cannot be counted in steps. */
export function distanceTo(view: View, tracks: Tracks, slot: number): number {
  if (tracks.table.coordinateCount === 0) return 0;
  let distance = distanceFrom(view.x, view.y, view.z, view.is3D, tracks, slot);
  for (let at = 0; at < view.eyePoints.length; at++) {
    const { x, y, z, is3D } = view.eyePoints[at];
    distance = Math.min(distance, distanceFrom(x, y, z, is3D, tracks, slot));
  }
  return distance || 0;
}

function distanceFrom(x: number, y: number, z: number, is3D: boolean, { table, values }: Tracks, slot: number): number {
  const { axes, isBox } = table.archetype;
  const { step, stepsPerUnit } = table.columns[0];
  const { numbers } = values;
  const min = slot * values.stride + Track.pairs;
  const after = min + axes * Pair.length;
  const hasZ = is3D && axes === 3;
  if (!isBox) {
    const gapZ = hasZ ? numbers[min + 2 * Pair.length] - z * stepsPerUnit : 0;
    return (
      distanceAcross(
        numbers[min] - x * stepsPerUnit,
        numbers[min + Pair.length] - y * stepsPerUnit,
        gapZ,
        numbers[after],
      ) * step
    );
  }
  const gapX = offsetFrom(numbers[min], numbers[after], x * stepsPerUnit);
  const gapY = offsetFrom(numbers[min + Pair.length], numbers[after + Pair.length], y * stepsPerUnit);
  const gapZ = hasZ
    ? offsetFrom(numbers[min + 2 * Pair.length], numbers[after + 2 * Pair.length], z * stepsPerUnit)
    : 0;
  return distanceAcross(gapX, gapY, gapZ, 0) * step;
}
