// Writes any change of numbers from the pairs that a replica has. They are the bits that `Change.writeRelative` writes.
// A function that appends returns the position after its bits. A change starts with at least one, so 0 is free to mean
// that it is not one for the kernels.

import { get, pointer } from '../../../../storage/kernels/assembly/common/memory';
import { Motion, Order, WireType } from '../../wire/format';
import { Code, Copy, Course, Desk, Plan, PlanColumn, Start, Track } from '../layout';
import { append, appendCode, appendSigned, appendUnsigned, appendZeros } from './bits';
import { beyondHalf, fieldsCode, golombBits, toCode, zerosOf, zigzagPlusOne } from './codes';
import { coordinateLanes, GROUP_BYTES, isEitherWide, lastOf, planColumn, stepsOf, valueIn } from './memory';

/** In place of a code, if no value differs. */
export const SAME: u64 = 1;
/** The code of a greater error would be too long for one `append`. */
const MOST_ERROR: u32 = 2 ** 27;

/** Which columns a change has. */
export const enum Differing {
  coordinates = 1,
  steppedFields = 2,
  otherFields = 4,
}

/** `Differing` bits for the stepped columns. The groups of `values` lie `stride` bytes apart, here and below. */
export function compareGroups(
  values: usize,
  stride: usize,
  known: usize,
  groupCount: usize,
  coordinateCount: i32,
): i32 {
  let coordinates = i32x4.splat(0);
  let fields = coordinates;
  let group: usize = 0;
  do {
    const differences = v128.xor(v128.load(values + group * stride), v128.load(known + group * GROUP_BYTES));
    coordinates = v128.or(coordinates, v128.and(differences, coordinateLanes(coordinateCount, group)));
    fields = v128.or(fields, v128.andnot(differences, coordinateLanes(coordinateCount, group)));
  } while (++group < groupCount);
  return <i32>v128.any_true(coordinates) * Differing.coordinates + <i32>v128.any_true(fields) * Differing.steppedFields;
}

export function motionOf(differing: i32): i32 {
  return differing & Differing.coordinates ? Motion.move : Motion.none;
}

/** False for a change that only moves, which has no flags for its fields. */
export function listsFields(motion: i32, differing: i32): bool {
  return motion !== Motion.move || differing > Differing.coordinates;
}

/** Appends the start of a change and its stepped columns. `course` is 0 unless the table has a tolerance. */
export function appendStepped(
  plan: usize,
  values: usize,
  stride: usize,
  known: usize,
  motion: i32,
  differing: i32,
  course: usize,
  target: usize,
  start: u32,
): u32 {
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  let position: u32;
  if (motion !== Motion.move) position = append(target, start, <u64>(Start.relative | (motion << 3)), Start.longBits);
  else if (listsFields(motion, differing)) position = append(target, start, Start.movedWithFields, 2);
  else position = append(target, start, Start.onlyMoved, 1);
  for (let column = 0; column < coordinateCount && motion !== Motion.none; column++) {
    const moved = valueIn(values, stride, column) - stepsOf(known, column);
    const predicted = course ? get<i32>(course, Course.predicted + column) : lastOf(known, column);
    const error = zigzagPlusOne(moved - predicted);
    if (beyondHalf(moved) || error - 1 >= MOST_ERROR) return 0;
    position = append(target, position, golombBits(error, zerosOf(error)), 2 * zerosOf(error) + 1);
    if (position > <u32>Code.mostLongBits) return 0;
  }
  if (!listsFields(motion, differing)) return position;
  if (differing & Differing.steppedFields) {
    const fields = fieldsCode(plan, values, stride, known, coordinateCount);
    return fields ? appendCode(target, position, fields) : 0;
  }
  return appendUnchanged(target, position, get<i32>(plan, Plan.steppedCount) - coordinateCount);
}

function appendUnchanged(target: usize, position: u32, count: u32): u32 {
  return position + count > <u32>Code.mostLongBits ? 0 : appendZeros(target, position, count);
}

function appendNumber(target: usize, position: u32, type: i32, value: f64): u32 {
  if (type === WireType.unsigned) return appendUnsigned(target, position, <u64>value, Order.value);
  if (type === WireType.signed) return appendSigned(target, position, <i64>value, Order.value);
  if (type === WireType.bool) return append(target, position, <u64>value, 1);
  if (type === WireType.f32) return append(target, position, <u64>reinterpret<u32>(<f32>value), 32);
  if (type !== WireType.f64) return 0;
  const bits = reinterpret<u64>(value);
  return append(target, append(target, position, <u64>(<u32>bits), 32), bits >> 32, 32);
}

/** Appends the columns that are not stepped, for a replica that has their changes up to `stamp`. */
export function appendOtherFields(plan: usize, track: usize, copy: usize, stamp: i32, target: usize, start: u32): u32 {
  const steppedCount = get<i32>(plan, Plan.steppedCount);
  const count = get<i32>(plan, Plan.columnCount) - steppedCount;
  if (get<i32>(copy, Copy.fieldsChangedAt) <= stamp) return appendUnchanged(target, start, count);
  let position = start;
  for (let field = 0; field < count; field++) {
    if (position > <u32>Code.mostLongBits) return 0;
    const type = get<i32>(planColumn(plan, steppedCount + field), PlanColumn.wireType);
    const changedAt = Track.fieldStamps + (field / Track.partWords) * Track.chunkWords + (field % Track.partWords);
    const hasChanged = get<i32>(track, changedAt) > stamp && type !== PlanColumn.reference;
    position = append(target, position, <u64>hasChanged, 1);
    if (hasChanged)
      position = appendNumber(target, position, type, get<f64>(copy, get<i32>(plan, Plan.fields) + field * 2));
    if (position === 0) return 0;
  }
  return position;
}

/** The code that takes the groups at `known` to some values. It is `SAME` or 0 if there is none. */
export function codeOf(plan: usize, values: usize, stride: usize, known: usize): u64 {
  if (isEitherWide(values, known)) return 0;
  const groupCount = get<usize>(plan, Plan.groupCount);
  const differing = compareGroups(values, stride, known, groupCount, get<i32>(plan, Plan.coordinateCount));
  if (differing === 0) return SAME;
  const motion = motionOf(differing);
  const length = appendStepped(plan, values, stride, known, motion, differing, 0, pointer(Desk.change), 0);
  const otherCount = get<u32>(plan, Plan.columnCount) - get<u32>(plan, Plan.steppedCount);
  // Each of the other columns has a zero.
  return length ? toCode(get<u64>(0, Desk.change), listsFields(motion, differing) ? length + otherCount : length) : 0;
}
