// Makes the codes of the changes that touch only stepped columns. They are the bits that `Change.writeRelative` writes.

import { get, pointer } from '../../../../storage/kernels/assembly/common/memory';
import { interleaveHigh, interleaveLow, isYes } from '../../../../storage/kernels/assembly/common/vectors';
import { Code, Desk, Group, Plan, Start } from '../layout';
import { GROUP_BYTES, lastsOf } from './memory';

/** In place of a code, if no value differs. */
export const SAME: u64 = 1;
/** For each group, `Desk.errors` has the distances moved, and then the errors of their predictions. */
const ERROR_BYTES: usize = 32;

export function lengthOf(code: u64): u32 {
  return <u32>(code >> Code.lengthShift);
}

export function bitsOf(code: u64): u64 {
  return code & (((<u64>1) << Code.lengthShift) - 1);
}

/** 0 if it is too long. */
export function toCode(bits: u64, length: u32): u64 {
  return select<u64>(bits | ((<u64>length) << Code.lengthShift), 0, length <= <u32>Code.mostBits);
}

/** The Exp-Golomb code of order 0 for `next - 1` has this many zeros, a one, and as many bits again. */
export function zerosOf(next: u32): u32 {
  return 31 ^ clz(next);
}

export function golombBits(next: u32, zeros: u32): u64 {
  return (((<u64>next) << 1) ^ ((<u64>2) << (<u64>zeros)) ^ 1) << (<u64>zeros);
}

/** How many bits lead to an item of a list from the one `gap` entries before it. */
export function bitsOfSkip(gap: u32): u32 {
  return 2 * zerosOf(gap) + 1 + <u32>(gap > 1);
}

/** One more than the unsigned numbers that stand for four signed ones. */
function zigzagPlusOne(errors: v128): v128 {
  return i32x4.add(v128.xor(i32x4.shl(errors, 1), i32x4.shr_s(errors, 31)), i32x4.splat(1));
}

/** Not zero in the lanes that do not fit an i16. */
function beyondHalves(moved: v128): v128 {
  return i32x4.shr_u(i32x4.add(moved, i32x4.splat(0x8000)), 16);
}

/**
 * How far a *usual* move may take each lane of the first group. That is a move of a circle or a sphere in which nothing
 * else changes. For boxes they are all 0.
 */
export function usualLimits(plan: usize): v128 {
  const count = get<i32>(plan, Plan.coordinateCount);
  return i32x4.shr_u(i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(count < Group.columns ? count : 0)), 17);
}

/** Whether the groups after the first differ between some values, which lie `stride` bytes apart, and `known`. */
export function laterGroupsDiffer(values: usize, stride: usize, known: usize, groupCount: usize): bool {
  let differences = i32x4.splat(0);
  for (let group: usize = 1; group < groupCount; group++)
    differences = v128.or(
      differences,
      v128.xor(v128.load(values + group * stride), v128.load(known + group * GROUP_BYTES)),
    );
  return v128.any_true(differences);
}

/** For a group that has moved this far. */
export function isUsual(moved: v128, limits: v128): bool {
  return !v128.any_true(i32x4.gt_u(i32x4.abs(moved), limits));
}

/** The code of a usual move, in which `startBits` ones come before the errors. Its length may be too great, and its bits are then wrong. */
export function usualCode<Is3D>(moved: v128, lasts: v128, startBits: u32): u64 {
  const errors = zigzagPlusOne(i32x4.sub(moved, lasts));
  const x = <u32>i32x4.extract_lane(errors, 0);
  const y = <u32>i32x4.extract_lane(errors, 1);
  let bits = golombBits(y, zerosOf(y));
  let zeros = zerosOf(x) + zerosOf(y);
  if (isYes<Is3D>()) {
    const z = <u32>i32x4.extract_lane(errors, 2);
    bits |= golombBits(z, zerosOf(z)) << (<u64>(2 * zerosOf(y) + 1));
    zeros += zerosOf(z);
  }
  bits = golombBits(x, zerosOf(x)) | (bits << (<u64>(2 * zerosOf(x) + 1)));
  const length = 2 * zeros + startBits + (isYes<Is3D>() ? 3 : 2);
  return (((bits + 1) << (<u64>startBits)) - 1) | ((<u64>length) << Code.lengthShift);
}

/** The code that takes the groups at `known` to some values, whose groups lie `stride` bytes apart. It is `SAME` or 0 if there is none. */
export function codeOf(plan: usize, values: usize, stride: usize, known: usize): u64 {
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const steppedCount = get<i32>(plan, Plan.steppedCount);
  let beyond = i32x4.splat(0);
  for (let group: usize = 0; group < get<usize>(plan, Plan.groupCount); group++) {
    const moved = i32x4.sub(v128.load(values + group * stride), v128.load(known + group * GROUP_BYTES));
    const errors = zigzagPlusOne(i32x4.sub(moved, lastsOf(known + group * GROUP_BYTES)));
    beyond = v128.or(beyond, beyondHalves(moved));
    // Each column's two numbers side by side.
    v128.store(pointer(Desk.errors) + group * ERROR_BYTES, interleaveLow(moved, errors));
    v128.store(pointer(Desk.errors) + group * ERROR_BYTES, interleaveHigh(moved, errors), 16);
  }
  if (v128.any_true(beyond)) return 0;

  let moveBits: u64 = 0;
  let moveLength: u32 = 0;
  let hasMoved = 0;
  for (let column = 0; column < coordinateCount; column++) {
    const error = get<u32>(0, Desk.errors + 2 * column + 1);
    hasMoved |= get<i32>(0, Desk.errors + 2 * column);
    moveBits |= golombBits(error, zerosOf(error)) << (<u64>moveLength);
    moveLength += 2 * zerosOf(error) + 1;
  }
  let fieldBits: u64 = 0;
  let fieldLength: u32 = 0;
  for (let column = coordinateCount; column < steppedCount; column++) {
    const error = get<u32>(0, Desk.errors + 2 * column + 1);
    const differs = get<i32>(0, Desk.errors + 2 * column);
    if (differs && fieldLength >= <u32>Code.mostBits) return 0;
    fieldBits |= select<u64>((golombBits(error, zerosOf(error)) << 1) | 1, 0, differs) << (<u64>fieldLength);
    fieldLength += select<u32>(2 * zerosOf(error) + 2, 1, differs);
  }
  if (!fieldBits) return hasMoved ? toCode(<u64>Start.onlyMoved | (moveBits << 1), 1 + moveLength) : SAME;
  // Each of the other columns has a zero.
  fieldLength += get<i32>(plan, Plan.columnCount) - steppedCount;
  if (!hasMoved) return toCode(<u64>Start.relative | (fieldBits << Start.longBits), Start.longBits + fieldLength);
  const bits = <u64>Start.movedWithFields | (moveBits << 2) | (fieldBits << (<u64>(2 + moveLength)));
  return toCode(bits, 2 + moveLength + fieldLength);
}
