/** Lists start with this shared array, because allocating a typed array is slow. */
export const NO_WORDS = new Int32Array(0);

/** A longer copy, at least doubled so that growing one element at a time stays linear. */
export function grown<T extends Int32Array | Float64Array | Uint8Array>(array: T, length: number): T {
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}
