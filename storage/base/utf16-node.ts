// `#utf16` in Node, where a Buffer copies a long string many times faster than a loop. package.json chooses between the two.

// biome-ignore lint/correctness/noNodejsModules: browsers get utf16-portable.ts
import { Buffer } from 'node:buffer';
import * as portable from './utf16-portable.js';

/** Up to this length, as for a name, the loop is faster than a call into Node. */
const SHORT_LENGTH = 16;
/** Making a Buffer costs as much as reading a short string, so each memory keeps its own. */
const buffers = new WeakMap<Uint16Array, Buffer>();

function bufferOf(memory: Uint16Array): Buffer {
  let buffer = buffers.get(memory);
  if (buffer === undefined) {
    buffer = Buffer.from(memory.buffer, memory.byteOffset, memory.byteLength);
    buffers.set(memory, buffer);
  }
  return buffer;
}

/** The string that has exactly these code units, even if one is half of a surrogate pair. */
export function readUtf16(memory: Uint16Array, start: number, length: number): string {
  if (length <= SHORT_LENGTH) return portable.readUtf16(memory, start, length);
  return bufferOf(memory).toString('utf16le', start * 2, (start + length) * 2);
}

export function writeUtf16(memory: Uint16Array, start: number, text: string): void {
  if (text.length <= SHORT_LENGTH) portable.writeUtf16(memory, start, text);
  else bufferOf(memory).write(text, start * 2, text.length * 2, 'utf16le');
}
