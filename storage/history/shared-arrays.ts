// History lives in shared memory outside the arena, so that workers read it in place and `maxBytes` never fails a tick.
// V8 does not count shared memory when it decides to collect garbage, so these arrays are reused and never shrink.

type Numbers = Float64Array | Int32Array;
type Constructor<T> = new (buffer: ArrayBufferLike) => T;

/** A page with no cross-origin isolation has no `SharedArrayBuffer`, and no workers that would read the history. */
const HistoryBuffer = globalThis.SharedArrayBuffer ?? ArrayBuffer;

/** The array itself if it is long enough, or else a shared copy that is at least twice as long. */
export function withRoom<T extends Numbers>(array: T, length: number): T {
  if (length <= array.length) return array;
  const bytes = Math.max(length, array.length * 2) * array.BYTES_PER_ELEMENT;
  const larger = new (array.constructor as Constructor<T>)(new HistoryBuffer(bytes));
  larger.set(array);
  return larger;
}

/** Copies the start of `source` into `target`, or into a longer array, and returns the one that it used. */
export function copyInto<T extends Numbers>(target: T, source: T, length: number): T {
  const roomy = withRoom(target, length);
  roomy.set(source.subarray(0, length));
  return roomy;
}
