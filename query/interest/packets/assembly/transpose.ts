// One word of each of four vectors, as a vector. The compiler shares the steps that these have in common.

import { interleaveHigh, interleaveLow } from '../../../../storage/kernels/assembly/common/vectors';

export function firstWords(a: v128, b: v128, c: v128, d: v128): v128 {
  return interleaveLow(interleaveLow(a, c), interleaveLow(b, d));
}

export function secondWords(a: v128, b: v128, c: v128, d: v128): v128 {
  return interleaveHigh(interleaveLow(a, c), interleaveLow(b, d));
}

export function thirdWords(a: v128, b: v128, c: v128, d: v128): v128 {
  return interleaveLow(interleaveHigh(a, c), interleaveHigh(b, d));
}

export function fourthWords(a: v128, b: v128, c: v128, d: v128): v128 {
  return interleaveHigh(interleaveHigh(a, c), interleaveHigh(b, d));
}
