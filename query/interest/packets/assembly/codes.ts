// Makes the codes of the usual moves, and their parts. They are the bits that `Change.writeRelative` writes.

import { get } from '../../../../storage/kernels/assembly/common/memory';
import { isYes } from '../../../../storage/kernels/assembly/common/vectors';
import { Code, Group, Plan } from '../layout';
import { GROUP_BYTES, lastOf, stepsOf, valueIn } from './memory';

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

/** One more than the unsigned number that stands for a signed one. */
export function zigzagPlusOne(error: i32): u32 {
  return <u32>((error << 1) ^ (error >> 31)) + 1;
}

/** Not zero if it does not fit an i16, and so cannot be kept in a group. */
export function beyondHalf(moved: i32): u32 {
  return <u32>(moved + 0x8000) >> 16;
}

/**
 * The flags and errors of the stepped fields from `first` on, or 0 if they have no code. The groups of `values` lie
 * `stride` bytes apart, here and below.
 */
export function fieldsCode(plan: usize, values: usize, stride: usize, known: usize, first: i32): u64 {
  const end = get<i32>(plan, Plan.steppedCount);
  let bits: u64 = 0;
  let length: u32 = 0;
  let beyond: u32 = 0;
  let column = first;
  do {
    const moved = valueIn(values, stride, column) - stepsOf(known, column);
    const error = zigzagPlusOne(moved - lastOf(known, column));
    beyond |= beyondHalf(moved);
    bits |= select<u64>((golombBits(error, zerosOf(error)) << 1) | 1, 0, moved) << (<u64>length);
    length += select<u32>(2 * zerosOf(error) + 2, 1, moved);
  } while (++column < end);
  return beyond ? 0 : toCode(bits, length);
}

/**
 * How far a *usual* move may take each lane of the first group. That is a move of a circle or a sphere in which only
 * stepped fields change besides. For other shapes they are all 0.
 */
export function usualLimits(plan: usize): v128 {
  const count = get<i32>(plan, Plan.coordinateCount);
  if (count !== get<i32>(plan, Plan.axes)) return i32x4.splat(0);
  return i32x4.shr_u(i32x4.ne(i32x4(0, 1, 2, 3), i32x4.splat(count)), 17);
}

/** Whether a circle or a sphere would have stepped columns after its radius. */
export function hasSteppedFields(plan: usize): bool {
  return get<i32>(plan, Plan.steppedCount) > get<i32>(plan, Plan.axes) + 1;
}

/** Whether the groups after the first differ. */
export function laterGroupsDiffer(plan: usize, values: usize, stride: usize, known: usize): bool {
  let differences = i32x4.splat(0);
  for (let group: usize = 1; group < get<usize>(plan, Plan.groupCount); group++)
    differences = v128.or(
      differences,
      v128.xor(v128.load(values + group * stride), v128.load(known + group * GROUP_BYTES)),
    );
  return v128.any_true(differences);
}

/** `startBits` ones come before the errors. Its length may be too great, and its bits are then wrong. */
function onlyMovedCode<Is3D>(moved: v128, predicted: v128, startBits: u32): u64 {
  const signed = i32x4.sub(moved, predicted);
  const errors = i32x4.add(v128.xor(i32x4.shl(signed, 1), i32x4.shr_s(signed, 31)), i32x4.splat(1));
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

/** Turns an `onlyMovedCode` into one with fields. The radius and each column that is not stepped get a zero. */
function withFields(plan: usize, code: u64, fields: u64, startBits: u32): u64 {
  // `Start.movedWithFields` is `Start.onlyMoved` with a zero before it.
  const moveBits = (bitsOf(code) << 1) - <u64>(startBits - 1);
  const fieldsAt = lengthOf(code) + 2;
  const otherCount = get<u32>(plan, Plan.columnCount) - get<u32>(plan, Plan.steppedCount);
  return toCode(moveBits | (bitsOf(fields) << (<u64>fieldsAt)), fieldsAt + lengthOf(fields) + otherCount);
}

/** The code of a usual move, or else 0. `predicted` is how far the replica expects it to go. If `startBits` is 2, it starts with a delay of 0. */
export function usualCode<Is3D, HasFields>(
  plan: usize,
  values: usize,
  stride: usize,
  known: usize,
  predicted: v128,
  limits: v128,
  startBits: u32,
): u64 {
  const moved = i32x4.sub(v128.load(values), v128.load(known));
  const code = inline.always(onlyMovedCode<Is3D>(moved, predicted, startBits));
  const hasMoved = isYes<Is3D>() ? v128.any_true(moved) : i64x2.extract_lane(moved, 0) !== 0;
  const isWithinLimits = !v128.any_true(i32x4.gt_u(i32x4.abs(moved), limits));
  if (!(<i32>hasMoved & <i32>isWithinLimits & <i32>(lengthOf(code) <= <u32>Code.mostBits))) return 0;
  if (!isYes<HasFields>()) return code;
  const hasFieldInFirstGroup = !isYes<Is3D>() && i32x4.extract_lane(moved, <u8>(Group.columns - 1)) !== 0;
  if (!hasFieldInFirstGroup && !inline.always(laterGroupsDiffer(plan, values, stride, known))) return code;
  const fields = inline.always(fieldsCode(plan, values, stride, known, isYes<Is3D>() ? 4 : 3));
  return fields ? withFields(plan, code, fields, startBits) : 0;
}
