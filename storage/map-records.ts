// A `KeyMap` as it lies in the arena. Compiled twice, by TypeScript and into the kernels.

/** The header of a `KeyMap`. */
export const enum MapHeader {
  entries = 0,
  /** 32 less the base-two logarithm of the capacity. */
  shift = 1,
  count = 2,
  words = 3,
}

export const enum Entry {
  a = 0,
  b = 1,
  c = 2,
  value = 3,
  words = 4,
}

/** Irrational multipliers spread a block of neighbouring keys more evenly than a random hash would. */
export const enum Multiplier {
  a = 0x9e3779b1 | 0,
  b = 0x6a09e667,
  c = 0xbb67ae85 | 0,
}
