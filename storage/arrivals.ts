// Entities on their way into one partition, packed in an Int32Array so that sorting them stays in the cache.

import { SPOT_BITS, SPOTS } from './place.js';

export const enum Arrival {
  /** The spot's x, with y above it. */
  spotXY = 0,
  spotZ = 1,
  row = 2,
  words = 3,
}

/** Halving a home further would come near the rounding of its cluster's origin. */
export const MIN_HOME_SPOTS = 4;

export function writeArrival(arrivals: Int32Array, at: number, x: number, y: number, z: number, row: number): void {
  arrivals[at + Arrival.spotXY] = x | (y << SPOT_BITS);
  arrivals[at + Arrival.spotZ] = z;
  arrivals[at + Arrival.row] = row;
}

export function spotOf(arrivals: Int32Array, at: number, axis: number): number {
  return (arrivals[at + (axis >> 1)] >> ((axis & 1) * SPOT_BITS)) & (SPOTS - 1);
}

/** From a sample, which is enough to choose an axis, unless the sample finds no spread at all. */
export function spreadOf(arrivals: Int32Array, start: number, end: number, axis: number, samples = 16): number {
  const step = Math.ceil((end - start) / Arrival.words / samples) * Arrival.words;
  let min = SPOTS;
  let max = 0;
  for (let at = start; at < end; at += step) {
    const spot = spotOf(arrivals, at, axis);
    min = Math.min(min, spot);
    max = Math.max(max, spot);
  }
  const isFlat = max - min <= MIN_HOME_SPOTS;
  return isFlat && step > Arrival.words ? spreadOf(arrivals, start, end, axis, end - start) : max - min;
}

/** Puts the arrivals whose spot lacks the bit first, and returns where the others start. Nothing here branches on data. */
export function partition(arrivals: Int32Array, start: number, end: number, axis: number, bit: number): number {
  const word = axis >> 1;
  const shift = (axis & 1) * SPOT_BITS + bit;
  let middle = start;
  for (let at = start; at < end; at += Arrival.words) {
    const isUpper = (arrivals[at + word] >> shift) & 1;
    const spotXY = arrivals[at + Arrival.spotXY];
    const spotZ = arrivals[at + Arrival.spotZ];
    const row = arrivals[at + Arrival.row];
    arrivals[at + Arrival.spotXY] = arrivals[middle + Arrival.spotXY];
    arrivals[at + Arrival.spotZ] = arrivals[middle + Arrival.spotZ];
    arrivals[at + Arrival.row] = arrivals[middle + Arrival.row];
    arrivals[middle + Arrival.spotXY] = spotXY;
    arrivals[middle + Arrival.spotZ] = spotZ;
    arrivals[middle + Arrival.row] = row;
    middle += (isUpper ^ 1) * Arrival.words;
  }
  return middle;
}
