// What the SIMD loops share.

/** As type arguments, these stand for booleans that are known at compile time. */
export type Yes = u16;
export type No = u8;

export function isYes<T>(): bool {
  return sizeof<T>() === sizeof<Yes>();
}

/** As many i16 as a vector holds. */
export const VECTOR_LANES: i32 = 8;

/** Joins neighbouring bytes that hold `width` bits each, from two vectors into one. */
function joinBytes(low: v128, high: v128, width: i32): v128 {
  const first = i16x8.add(low, i16x8.shr_u(low, 8 - width));
  const second = i16x8.add(high, i16x8.shr_u(high, 8 - width));
  return v128.shuffle<i8>(first, second, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

/** The signs of 64 bytes as a set of lanes. On arm64, four `bitmask`s take three times as long. */
export function signBits(first: v128, second: v128, third: v128, fourth: v128): u64 {
  const low = joinBytes(i8x16.shr_u(first, 7), i8x16.shr_u(second, 7), 1);
  const high = joinBytes(i8x16.shr_u(third, 7), i8x16.shr_u(fourth, 7), 1);
  const nibbles = joinBytes(low, high, 2);
  return <u64>i64x2.extract_lane(joinBytes(nibbles, nibbles, 4), 0);
}

/** Bit n of byte n. Multiplying by `EACH_BYTE` sums the bytes into the top one. */
const OWN_BITS: u64 = ((<u64>0x80402010) << 32) | 0x08040201;
const EACH_BYTE: u64 = ((<u64>0x01010101) << 32) | 0x01010101;

/** Eight all-or-nothing i16 as eight bits. On arm64, `bitmask` takes fourteen instructions. */
export function bitsOfHalves(answers: v128): u64 {
  const bytes = v128.shuffle<i8>(answers, answers, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  return ((<u64>i64x2.extract_lane(bytes, 0) & OWN_BITS) * EACH_BYTE) >> 56;
}

/** Sixteen all-or-nothing i32 as sixteen bits. */
export function bitsOf(first: v128, second: v128, third: v128, fourth: v128): u64 {
  const low = i16x8.narrow_i32x4_s(first, second);
  return <u64>i8x16.bitmask(i8x16.narrow_i16x8_s(low, i16x8.narrow_i32x4_s(third, fourth)));
}

/** The low halves of two vectors whose high halves are zero. V8 would make a shuffle of this lane by lane. */
export function joinHalves(low: v128, high: v128): v128 {
  return v128.or(low, v128.shuffle<i64>(high, high, 1, 0));
}

/** The high words of four 64-bit values. */
export function highWords(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 1, 3, 5, 7);
}

/** For `spreadLanes`. V8 would build it again in each turn of a loop, so take it before. */
export function eightLaneBits(): v128 {
  return i16x8(1, 2, 4, 8, 16, 32, 64, 128);
}

/** Has all bits set for each of the first eight lanes that is in the set. */
export function spreadLanes(lanes: u64, laneBits: v128): v128 {
  return i16x8.eq(v128.and(i16x8.splat(<i16>lanes), laneBits), laneBits);
}

export function interleaveLow(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 0, 4, 1, 5);
}

export function interleaveHigh(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 2, 6, 3, 7);
}

/** One of four 32-bit lanes, in all of them. `lane` should be a constant. */
export function spreadWord(vector: v128, lane: i32): v128 {
  if (lane === 0) return v128.shuffle<i32>(vector, vector, 0, 0, 0, 0);
  if (lane === 1) return v128.shuffle<i32>(vector, vector, 1, 1, 1, 1);
  return lane === 2 ? v128.shuffle<i32>(vector, vector, 2, 2, 2, 2) : v128.shuffle<i32>(vector, vector, 3, 3, 3, 3);
}

/** One of three 32-bit lanes whose value fits 16 bits, as eight i16. `lane` should be a constant. */
export function spreadSteps(vector: v128, lane: i32): v128 {
  if (lane === 0) return v128.shuffle<i16>(vector, vector, 0, 0, 0, 0, 0, 0, 0, 0);
  if (lane === 1) return v128.shuffle<i16>(vector, vector, 2, 2, 2, 2, 2, 2, 2, 2);
  return v128.shuffle<i16>(vector, vector, 4, 4, 4, 4, 4, 4, 4, 4);
}

/** The centres of two boxes along one axis, or of one box along two. */
export function middleOf(low: v128, high: v128): v128 {
  return f64x2.mul(f64x2.add(low, high), f64x2.splat(0.5));
}
