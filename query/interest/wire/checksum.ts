// XXH32, for a whole number of words. It is written out because the replica has no dependencies.

const PRIME_1 = 0x9e3779b1 | 0;
const PRIME_2 = 0x85ebca77 | 0;
const PRIME_3 = 0xc2b2ae3d | 0;
const PRIME_4 = 0x27d4eb2f;
const PRIME_5 = 0x165667b1;

const rotate = (value: number, bits: number): number => (value << bits) | (value >>> (32 - bits));

const absorb = (state: number, word: number): number =>
  Math.imul(rotate((state + Math.imul(word, PRIME_2)) | 0, 13), PRIME_1);

/** The hash of a stretch of bytes, as a signed integer. */
export function checksum(view: DataView, start: number, end: number, seed: number): number {
  let hash = (seed + PRIME_5) | 0;
  let at = start;
  if (end - start >= 16) {
    let first = (seed + PRIME_1 + PRIME_2) | 0;
    let second = (seed + PRIME_2) | 0;
    let third = seed | 0;
    let fourth = (seed - PRIME_1) | 0;
    for (; at <= end - 16; at += 16) {
      first = absorb(first, view.getInt32(at, true));
      second = absorb(second, view.getInt32(at + 4, true));
      third = absorb(third, view.getInt32(at + 8, true));
      fourth = absorb(fourth, view.getInt32(at + 12, true));
    }
    hash = (rotate(first, 1) + rotate(second, 7) + rotate(third, 12) + rotate(fourth, 18)) | 0;
  }
  hash = (hash + end - start) | 0;
  for (; at < end; at += 4) {
    hash = Math.imul(rotate((hash + Math.imul(view.getInt32(at, true), PRIME_3)) | 0, 17), PRIME_4);
  }
  hash = Math.imul(hash ^ (hash >>> 15), PRIME_2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME_3);
  return hash ^ (hash >>> 16);
}
