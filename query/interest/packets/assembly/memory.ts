// Reading the encoder's memory from a kernel. Pointers here count bytes.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Copy, Desk, Entry, Group, Plan, PlanColumn, Track } from '../layout';

export const GROUP_BYTES: usize = Group.words * 4;

/** One word of the `Desk`. */
export function given(offset: i32): i32 {
  return get<i32>(0, offset);
}

export function report(offset: i32, value: i32): void {
  put<i32>(0, offset, value);
}

/** One of the lists of `Gathered`. */
export function gathered(list: i32): usize {
  return pointer(given(Desk.gathered) + list * given(Desk.capacity));
}

export function trackOf(entry: i32): usize {
  return pointer(entry & ~Entry.states);
}

export function copyOf(track: usize): usize {
  return pointer(get<i32>(track, Track.copy));
}

export function groupsOf(track: usize): usize {
  return copyOf(track) + pointer(Copy.groups);
}

export function stepsAt(groups: usize, column: i32): usize {
  return groups + pointer((column >> 2) * Group.words + (column & 3));
}

export function lastAt(groups: usize, column: i32): usize {
  return groups + pointer((column >> 2) * Group.words + Group.lasts) + <usize>(column & 3) * 2;
}

export function stepsOf(groups: usize, column: i32): i32 {
  return load<i32>(stepsAt(groups, column));
}

/** `stepsOf` for values whose groups lie `stride` bytes apart. */
export function valueIn(values: usize, stride: usize, column: i32): i32 {
  return get<i32>(values + <usize>(column >> 2) * stride, column & 3);
}

export function lastOf(groups: usize, column: i32): i32 {
  return load<i16>(lastAt(groups, column));
}

export function baselineBytesOf(plan: usize): usize {
  return pointer(get<i32>(plan, Plan.baselineWords));
}

/** Gives a baseline a new timing, apart from when it was sent. */
export function noteCorrect(baseline: usize, timing: v128): void {
  v128.store(baseline, v128.load32_lane(baseline, timing, <u8>Baseline.sentAt));
}

export function isEitherWide(groups: usize, others: usize): bool {
  return <bool>(<i32>(stepsOf(groups, 0) === Group.wide) | <i32>(stepsOf(others, 0) === Group.wide));
}

/** All ones in the lanes of a group that are coordinates. */
export function coordinateLanes(coordinateCount: i32, group: usize): v128 {
  return i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(coordinateCount - <i32>group * Group.columns));
}

export function hasTolerance(plan: usize): bool {
  return get<f64>(plan, Plan.tolerance) > 0;
}

export function planColumn(plan: usize, column: i32): usize {
  return plan + pointer(Plan.columns + column * PlanColumn.words);
}

export function lastsOf(group: usize): v128 {
  return v128.load16x4_s(group + pointer(Group.lasts));
}

export function putGroup(group: usize, values: v128, moved: v128): void {
  v128.store(group, values);
  v128.store64_lane(group + pointer(Group.lasts), i16x8.narrow_i32x4_s(moved, moved), 0);
}

function advanceGroup(group: usize, values: usize): void {
  const now = v128.load(values);
  putGroup(group, now, i32x4.sub(now, v128.load(group)));
}

/** Gives some groups new values, which lie `stride` bytes apart. */
export function advance(groups: usize, values: usize, stride: usize, count: i32): void {
  advanceGroup(groups, values);
  for (let group: usize = 1; group < <usize>count; group++)
    advanceGroup(groups + group * GROUP_BYTES, values + group * stride);
}

/** The index of a track's entry, unless it has left. `length` if there is none. The list has room for whole vectors. */
export function findEntry(entries: i32, length: i32, track: i32): i32 {
  const tracks = i32x4.splat(track);
  const left = i32x4.splat(Entry.left);
  for (let index = 0; index < length; index += 4) {
    const matches = i32x4.lt_u(v128.xor(v128.load(pointer(entries + index)), tracks), left);
    if (v128.any_true(matches)) return min(index + ctz(i32x4.bitmask(matches)), length);
  }
  return length;
}

/** For the bridge. */
export function putLine(target: usize, first: v128, second: v128, third: v128, fourth: v128): void {
  v128.store(target, first);
  v128.store(target, second, 16);
  v128.store(target, third, 32);
  v128.store(target, fourth, 48);
}

/** JavaScript's `copyWithin` is slow on shared memory. */
export function copyWords(source: i32, target: i32, count: i32): void {
  memory.copy(pointer(target), pointer(source), pointer(count));
}
