// A change of up to 30 bits as one integer, under a marker bit that gives its length. 0 is no code.

import { Start } from './change.js';

export const enum Code {
  shortBits = 30,
  /** No error this large has a short code. */
  shortError = 2 ** 14,
  /** The most chunks that a longer code is kept in. */
  longChunks = 4,
}

export function lengthOf(code: number): number {
  return 31 - Math.clz32(code);
}

/** What `Change.writeRelative` writes for a circle or a sphere that only moved, or 0 if that is not short. */
export function codeOfMove(errorX: number, errorY: number, errorZ: number, is3D: boolean): number {
  if (!(Math.abs(errorX) + Math.abs(errorY) + Math.abs(errorZ) < Code.shortError)) return 0;
  const x = zigzagPlusOne(errorX | 0);
  const y = zigzagPlusOne(errorY | 0);
  const z = zigzagPlusOne(errorZ | 0);
  const length = 2 * (lengthOf(x) + lengthOf(y) + lengthOf(z)) + (is3D ? 4 : 3);
  if (length > Code.shortBits) return 0;
  return (prepend(prepend(is3D ? prepend(1, z) : 1, y), x) << 1) | Start.onlyMoved;
}

function zigzagPlusOne(error: number): number {
  return (((error << 1) ^ (error >> 31)) + 1) | 0;
}

/** Puts the Exp-Golomb code of `value - 1` before a code. */
function prepend(code: number, value: number): number {
  const width = lengthOf(value);
  return ((((code << width) | (value ^ (1 << width))) << 1) | 1) << width;
}
