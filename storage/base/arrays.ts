/** Lists start with this shared array, because allocating a typed array is slow. */
export const NO_WORDS = new Int32Array(0);

/** A longer copy, at least doubled so that growing one element at a time stays linear. */
export function grown<T extends Int32Array | Float64Array | Uint8Array>(array: T, length: number): T {
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}

const POOL_WORDS = 4096;
let pool = NO_WORDS;
let poolUsed = 0;

/**
 * A zeroed array. Short ones share a buffer, so that those which are made one after another lie side by side and are
 * read with few cache misses. The buffer is collected with the last of them.
 */
export function pooledWords(length: number): Int32Array<ArrayBuffer> {
  if (length > POOL_WORDS / 8) return new Int32Array(length);
  if (poolUsed + length > pool.length) {
    pool = new Int32Array(POOL_WORDS);
    poolUsed = 0;
  }
  poolUsed += length;
  return pool.subarray(poolUsed - length, poolUsed);
}
