// Adds bits to a buffer. A position counts bits from the buffer's start, and whatever lies after it may be overwritten.

import { Code } from '../layout';
import { bitsOf, golombBits, lengthOf, zerosOf } from './codes';

/** The most that one `append` takes. */
export const MOST_APPENDED_BITS: u32 = 56;
/** A long code is written this many bits at a time. */
const LONG_STEP_BITS: u32 = Code.longPartBits / 2;

/** The bits before a position, in its byte. */
export function pendingAt(target: usize, position: u32): u64 {
  return <u64>load<u8>(target + <usize>(position >> 3)) & (((<u64>1) << (<u64>(position & 7))) - 1);
}

/** Returns the position after the bits. */
export function append(target: usize, position: u32, bits: u64, length: u32): u32 {
  store<u64>(target + <usize>(position >> 3), pendingAt(target, position) | (bits << (<u64>(position & 7))));
  return position + length;
}

export function appendCode(target: usize, position: u32, code: u64): u32 {
  return append(target, position, bitsOf(code), lengthOf(code));
}

export function appendZeros(target: usize, start: u32, count: u32): u32 {
  for (let done: u32 = 0; done < count; done += MOST_APPENDED_BITS) append(target, start + done, 0, 0);
  return start + count;
}

/** The bits of a long code, which lie in parts that are `stride` bytes apart. */
export function appendLong(target: usize, start: u32, parts: usize, stride: usize, length: u32): u32 {
  for (let done: u32 = 0; done < length; done += LONG_STEP_BITS) {
    const part = parts + <usize>(done / Code.longPartBits) * stride;
    append(target, start + done, load<u64>(part + <usize>((done % Code.longPartBits) >> 3)), 0);
  }
  return start + length;
}

/** As `BitWriter.unsigned`, for up to 2^52. */
export function appendUnsigned(target: usize, position: u32, value: u64, order: u32): u32 {
  const shifted = value + ((<u64>1) << (<u64>order));
  const width = 63 - <u32>clz(shifted);
  const afterZeros = append(target, position, 0, width - order);
  return append(target, afterZeros, ((shifted ^ ((<u64>1) << (<u64>width))) << 1) | 1, width + 1);
}

export function appendSigned(target: usize, position: u32, value: i64, order: u32): u32 {
  return appendUnsigned(target, position, <u64>((value << 1) ^ (value >> 63)), order);
}

/** What leads to an item of a list: a one if nothing was skipped, or else a zero and the count. */
export function skipCode(skipped: u32): u64 {
  const zeros = zerosOf(skipped + 1);
  const isSkip = <u32>(skipped !== 0);
  return (golombBits(skipped + 1, zeros) << (<u64>isSkip)) | ((<u64>(2 * zeros + 1 + isSkip)) << Code.lengthShift);
}
