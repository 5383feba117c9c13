// A set of a cluster's 64 lanes is two 32-bit words, low and high, because a bigint would allocate.
// A location names one lane of one cluster in a single non-zero i32.

import { grown, NO_WORDS } from '../base/arrays.js';
import { Limit, Run } from './clusters.js';

export function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

export function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function countLanes(low: number, high: number): number {
  return countBits(low) + countBits(high);
}

/** The low word of the set that holds only `lane`. */
export function lowBit(lane: number): number {
  return ((lane >> 5) ^ 1) << lane;
}

export function highBit(lane: number): number {
  return (lane >> 5) << lane;
}

export function hasLane(low: number, high: number, lane: number): boolean {
  return (((lane < 32 ? low : high) >>> lane) & 1) !== 0;
}

/** How many lanes of the set come before this one. */
export function rankOf(low: number, high: number, lane: number): number {
  const below = ~(-1 << lane);
  return lane < 32 ? countBits(low & below) : countLanes(low, high & below);
}

/** The first lane of the set from `from` on, or 64. */
export function nextLane(low: number, high: number, from: number): number {
  if (from < 32 && low >>> from !== 0) return from + lowestBit(low >> from);
  if (from >= Limit.lanes) return Limit.lanes;
  const rest = from < 32 ? high : high & (-1 << from);
  return rest === 0 ? Limit.lanes : 32 + lowestBit(rest);
}

/** One past the last lane of the set, or 0 if it is empty. */
export function laneEnd(low: number, high: number): number {
  return high === 0 ? 32 - Math.clz32(low) : Limit.lanes - Math.clz32(high);
}

/** Writes a set's lanes to `lanes`, ascending, and returns how many there are. */
export function listLanes(low: number, high: number, lanes: Int32Array): number {
  let count = 0;
  for (let rest = low; rest !== 0; rest &= (rest - 1) | 0) lanes[count++] = lowestBit(rest);
  for (let rest = high; rest !== 0; rest &= (rest - 1) | 0) lanes[count++] = 32 + lowestBit(rest);
  return count;
}

/** Headers are 16-word aligned, which with two more bits leaves room for the lane. */
export function locationOf(cluster: number, lane: number): number {
  return (cluster << 2) | lane;
}

export function clusterAt(location: number): number {
  return (location >>> 6) << 4;
}

export function laneAt(location: number): number {
  return location & 63;
}

/** A growing list of clusters, each with a set of its lanes. */
export class RunList {
  words = NO_WORDS;
  /** In words. */
  length = 0;

  push(cluster: number, low: number, high: number): void {
    const at = this.length;
    if (at === this.words.length) this.words = grown(this.words, 16 * Run.words);
    this.words[at + Run.cluster] = cluster;
    this.words[at + Run.low] = low;
    this.words[at + Run.high] = high;
    this.length = at + Run.words;
  }
}
