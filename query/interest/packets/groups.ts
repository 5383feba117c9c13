// Converts between the f64 pairs of wire/prediction.ts and the `Group`s in which the kernels keep those that fit.

import { Pair } from '../wire/prediction.js';
import { Group } from './layout.js';

export function groupsFor(columnCount: number): number {
  return Math.max(Math.ceil(columnCount / Group.columns), 1);
}

function groupOf(groups: number, column: number): number {
  return groups + (column >> 2) * Group.words;
}

export function valueAt(i32: Int32Array, groups: number, column: number): number {
  return i32[groupOf(groups, column) + (column & 3)];
}

/** False if the groups are wide. */
export function unpack(i32: Int32Array, groups: number, count: number, pairs: Float64Array): boolean {
  if (i32[groups] === Group.wide) return false;
  for (let column = 0; column < count; column++) {
    const lasts = i32[groupOf(groups, column) + Group.lasts + ((column & 3) >> 1)];
    pairs[column * Pair.length] = valueAt(i32, groups, column);
    pairs[column * Pair.length + 1] = (lasts << (column & 1 ? 0 : 16)) >> 16;
  }
  return true;
}

export function markWide(i32: Int32Array, groups: number, count: number): void {
  fill(i32, groups, count, Group.wide);
}

/** False if some pair does not fit. The groups are then wide. */
export function pack(i32: Int32Array, groups: number, count: number, pairs: Float64Array): boolean {
  fill(i32, groups, count, 0);
  for (let column = 0; column < count; column++) {
    const value = pairs[column * Pair.length];
    const last = pairs[column * Pair.length + 1];
    if (!(Math.abs(value) <= Group.mostSteps && (last << 16) >> 16 === last)) {
      markWide(i32, groups, count);
      return false;
    }
    i32[groupOf(groups, column) + (column & 3)] = value;
    i32[groupOf(groups, column) + Group.lasts + ((column & 3) >> 1)] |= (last & 0xffff) << (column & 1 ? 16 : 0);
  }
  return true;
}

function fill(i32: Int32Array, groups: number, count: number, value: number): void {
  for (let group = groups; group <= groupOf(groups, Math.max(count - 1, 0)); group += Group.words) {
    for (let word = 0; word < Group.words; word++) i32[group + word] = word < Group.lasts ? value : 0;
  }
}
