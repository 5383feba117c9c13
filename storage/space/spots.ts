// The spots of entities that are about to be filed, packed so that sorting them stays in the cache.

import { SPOTS, widenSpot } from './place.js';

export const enum Arrival {
  /** The spot's x, with y in the upper half. */
  spotXY = 0,
  row = 1,
  words = 2,
}

const enum Half {
  bits = 16,
  mask = 0xffff,
}

/** The narrowest home. In a narrower one, rounding could put the cluster's origin outside it. */
export const MIN_HOME_SPOTS = 4;
const SAMPLES = 16;

export function packSpot(x: number, y: number): number {
  return x | (y << Half.bits);
}

export class Arrivals {
  readonly words: Int32Array;
  /** By row. Sorting seldom needs z, so it is kept apart and never moved. */
  readonly spotsZ: Uint16Array;

  constructor(count: number, axes: number) {
    this.words = new Int32Array(count * Arrival.words);
    this.spotsZ = new Uint16Array(axes === 3 ? count : 0);
  }

  spotOf(at: number, axis: number): number {
    const { words } = this;
    return axis < 2 ? (words[at] >> (axis * Half.bits)) & Half.mask : this.spotsZ[words[at + Arrival.row]];
  }

  /** Turns the spots of some arrivals in one square of level 0 into spots in its merged cell. */
  widen(start: number, end: number, x: number, y: number, z: number, level: number): void {
    const { words, spotsZ } = this;
    for (let at = start; at < end; at += Arrival.words) {
      words[at] = packSpot(widenSpot(x, this.spotOf(at, 0), level), widenSpot(y, this.spotOf(at, 1), level));
      if (spotsZ.length > 0) spotsZ[words[at + Arrival.row]] = widenSpot(z, this.spotOf(at, 2), level);
    }
  }

  /**
   * How far some arrivals' spots spread along an axis. It reads a sample, and all of them only if that shows no spread.
   */
  spreadOf(start: number, end: number, axis: number, samples = SAMPLES): number {
    const step = (Math.ceil((end - start) / Arrival.words / samples) * Arrival.words) | 0;
    let min = SPOTS | 0;
    let max = 0;
    for (let at = start; at < end; at += step) {
      const spot = this.spotOf(at, axis);
      min = Math.min(min, spot);
      max = Math.max(max, spot);
    }
    const isFlat = max - min <= MIN_HOME_SPOTS;
    return isFlat && step > Arrival.words ? this.spreadOf(start, end, axis, end - start) : max - min;
  }

  /** Puts those whose spot lacks the bit first, and returns where the others start. Nothing here branches on data. */
  partition(start: number, end: number, axis: number, bit: number): number {
    const { words, spotsZ } = this;
    const shift = (axis & 1) * Half.bits + bit;
    let middle = start | 0;
    for (let at = middle; at < end; at = (at + Arrival.words) | 0) {
      const spotXY = words[at];
      const row = words[at | Arrival.row];
      words[at] = words[middle];
      words[at | Arrival.row] = words[middle | Arrival.row];
      words[middle] = spotXY;
      words[middle | Arrival.row] = row;
      const isLower = ~((axis < 2 ? spotXY : spotsZ[row]) >> shift) & 1;
      middle = (middle + isLower * Arrival.words) | 0;
    }
    return middle;
  }
}
