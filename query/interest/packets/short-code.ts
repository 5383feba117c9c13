// A code is up to 30 bits of a packet, kept as one integer under a marker bit that gives its length. 0 is no code.
//
// The helpers are constants, because V8 checks at every call that a function declaration has not been replaced.

import { Start } from './change.js';

export const enum Code {
  /** The code of no bits. */
  empty = 1,
  shortBits = 30,
  /** The most chunks that a longer change is kept in. */
  longChunks = 4,
}

const highestBit = (value: number): number => 31 - Math.clz32(value);

/** One more than the unsigned number that stands for a signed one. */
const zigzagPlusOne = (error: number): number => (((error << 1) ^ (error >> 31)) + 1) | 0;

/** Puts the Exp-Golomb code of `value - 1` before a code. `width` is the value's highest bit. */
const prepend = (code: number, value: number, width: number): number =>
  ((((code << width) | (value ^ (1 << width))) << 1) | 1) << width;

export const lengthOf = highestBit;

/** Two codes, one after the other, or 0 if either is none or they are too long together. */
export function join(first: number, second: number): number {
  const length = highestBit(first);
  const code = (second << length) | (first ^ (1 << length));
  return first > 0 && second > 0 && length + highestBit(second) <= Code.shortBits ? code : 0;
}

/** What `BitWriter.unsigned` writes with `Order.small`, or 0 if that is not short. */
export function codeOfCount(count: number): number {
  const code = prepend(Code.empty, (count + 1) | 0, highestBit(count + 1));
  return count < 2 ** 14 ? code : 0;
}

/** What starts an item of a list: a one if nothing was skipped, or else a zero and the count. 0 if that is not short. */
export function codeOfSkip(skipped: number): number {
  return skipped === 0 ? 0b11 : codeOfCount(skipped) << 1;
}

/** What `Change.writeRelative` writes for a circle or a sphere that only moved, or 0 if that is not short. */
export function codeOfMove(errorX: number, errorY: number, errorZ: number, is3D: boolean): number {
  const x = zigzagPlusOne(errorX | 0);
  const y = zigzagPlusOne(errorY | 0);
  const z = zigzagPlusOne(errorZ | 0);
  const widthX = highestBit(x);
  const widthY = highestBit(y);
  const widthZ = highestBit(z);
  const codeOfZ = prepend(Code.empty, z, widthZ);
  const code = (prepend(prepend(is3D ? codeOfZ : Code.empty, y, widthY), x, widthX) << 1) | Start.onlyMoved;
  // The first test is false for NaN too, and rules out errors that `| 0` has cut.
  const isSmall = errorX * errorX + errorY * errorY + errorZ * errorZ < 2 ** 28 - 0.5;
  return isSmall && widthX + widthY + widthZ <= (Code.shortBits - 4) >> 1 ? code : 0;
}
