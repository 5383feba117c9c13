// Takes a world's memory from the system, and gives it back.

import { HinterlandError } from '../base/errors.js';

export const MEMORY_PAGE_BYTES = 2 ** 16;
/** Memory costs nothing until it is touched, and this much spares a small world its first `grow`. */
const INITIAL_BYTES = 6 * MEMORY_PAGE_BYTES;
/** A collection is asked for each time that worlds of this many bytes have been disposed of. */
const COLLECT_AFTER_BYTES = 2 ** 25;

export const SYSTEM_REFUSAL =
  'the system refused the memory. Each world reserves addresses for all of its maxBytes, or 10 GiB of them in newer ' +
  'versions of Node, so check `ulimit -v` and dispose() of worlds that have ended. To reserve less, lower maxBytes ' +
  'and start Node 22 or later with --disable-wasm-trap-handler';

const disposed = { bytes: 0, pressure: new ArrayBuffer(0) };

/** @internal */
export function createMemory(
  maxBytes: number,
  reservedBytes: number,
  failure = 'cannot make a world',
): WebAssembly.Memory {
  const maximum = Math.ceil(reservedBytes / MEMORY_PAGE_BYTES);
  const initial = Math.floor(Math.min(INITIAL_BYTES, maxBytes) / MEMORY_PAGE_BYTES);
  try {
    return new WebAssembly.Memory({ initial, maximum, shared: true });
  } catch (cause) {
    throw new HinterlandError('OUT_OF_MEMORY', `${failure}: ${SYSTEM_REFUSAL}`, { cause });
  }
}

/**
 * Only the garbage collector can free a WebAssembly memory, and V8 does not count shared memory when it decides to
 * collect. It does count a plain buffer, which takes no real memory as long as nothing writes to it.
 */
export function promptCollection(releasedBytes: number): void {
  disposed.bytes += releasedBytes;
  if (disposed.bytes < COLLECT_AFTER_BYTES) return;
  disposed.bytes = 0;
  disposed.pressure = new ArrayBuffer(4 * COLLECT_AFTER_BYTES);
}
