import { RoundedBox } from '../../shapes/rounded-box.js';
import { distanceFromEyes } from '../eye-distance.js';
import type { View } from '../view.js';
import type { Tracks } from './tracks.js';

const body = new RoundedBox();

/** From the observer or its nearest eye to a track's body. 0 for a body that cannot be counted in steps. */
export function distanceTo(view: View, tracks: Tracks, track: number): number {
  const { coordinateCount, archetype, columns } = tracks.table;
  if (coordinateCount === 0) return 0;
  const { axes, isBox } = archetype;
  const { step, stepsPerUnit } = columns[0];
  body.setColumns(tracks.stepsOf(track, isBox ? 2 * axes : axes + 1), axes, isBox);
  return distanceFromEyes(view, body, stepsPerUnit) * step || 0;
}
