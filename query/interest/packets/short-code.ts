// A code is up to 30 bits of a packet, kept as one integer under a marker bit that gives its length. 0 is no code.
//
// The helpers are constants, because V8 checks at every call that a function declaration has not been replaced.

import { Start } from './change.js';

export const enum Code {
  /** The code of no bits. */
  empty = 1,
  /** The count 0, which is a single one. */
  zero = 0b11,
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

/** False for NaN too. */
const isSmall = (squares: number): boolean => squares < 2 ** 28 - 0.5;

export const lengthOf = highestBit;

/** Two codes, one after the other, or 0 if either is none or they are too long together. */
export function join(first: number, second: number): number {
  const length = highestBit(first);
  if (first <= 0 || second <= 0 || length + highestBit(second) > Code.shortBits) return 0;
  return (second << length) | (first ^ (1 << length));
}

/** What `BitWriter.unsigned` writes with `Order.small`, or 0 if that is not short. */
export function codeOfCount(count: number): number {
  return count < 2 ** 14 ? prepend(Code.empty, count + 1, highestBit(count + 1)) : 0;
}

/** What `Change.writeRelative` writes for a circle that only moved, or 0 if that is not short. */
export function codeOfMove2(errorX: number, errorY: number): number {
  if (!isSmall(errorX * errorX + errorY * errorY)) return 0;
  const x = zigzagPlusOne(errorX | 0);
  const y = zigzagPlusOne(errorY | 0);
  const widthX = highestBit(x);
  const widthY = highestBit(y);
  if (widthX + widthY > (Code.shortBits - 3) >> 1) return 0;
  return (prepend(prepend(Code.empty, y, widthY), x, widthX) << 1) | Start.onlyMoved;
}

/** The same for a sphere. */
export function codeOfMove3(errorX: number, errorY: number, errorZ: number): number {
  if (!isSmall(errorX * errorX + errorY * errorY + errorZ * errorZ)) return 0;
  const x = zigzagPlusOne(errorX | 0);
  const y = zigzagPlusOne(errorY | 0);
  const z = zigzagPlusOne(errorZ | 0);
  const widthX = highestBit(x);
  const widthY = highestBit(y);
  const widthZ = highestBit(z);
  if (widthX + widthY + widthZ > (Code.shortBits - 4) >> 1) return 0;
  return (prepend(prepend(prepend(Code.empty, z, widthZ), y, widthY), x, widthX) << 1) | Start.onlyMoved;
}
