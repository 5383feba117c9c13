// Strings and bytes live in the heap, and a page holds their address; 0 is the empty value.
// Strings are UTF-16, so that any JavaScript string comes back exactly.

import { Buffer } from 'node:buffer';
import type { Arena } from './arena.js';
import type { Heap } from './heap.js';

export type Blob = string | Uint8Array;

export const MAX_BLOB_BYTES = 2 ** 28;
/** Up to here, comparing in a loop is faster than making a string or a view to compare with. */
const SHORT_LENGTH = 64;

const enum BlobRecord {
  byteLength = 0,
  data = 1,
}

export function byteLengthOf(value: Blob): number {
  return typeof value === 'string' ? value.length * 2 : value.length;
}

function wordsFor(byteLength: number): number {
  return BlobRecord.data + Math.ceil(byteLength / 4);
}

export class Blobs {
  private readonly arena: Arena;
  private readonly heap: Heap;
  private buffer: Buffer = Buffer.alloc(0);

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
    arena.onRelease.add(() => {
      this.buffer = Buffer.alloc(0);
    });
  }

  /** Throws OUT_OF_MEMORY. */
  store(value: Blob): number {
    const byteLength = byteLengthOf(value);
    if (byteLength === 0) return 0;
    const blob = this.heap.allocate(wordsFor(byteLength));
    this.arena.i32[blob + BlobRecord.byteLength] = byteLength;
    const start = (blob + BlobRecord.data) * 4;
    if (typeof value === 'string') this.bytes.write(value, start, byteLength, 'utf16le');
    else this.arena.u8.set(value, start);
    return blob;
  }

  free(blob: number): void {
    if (blob !== 0) this.heap.free(blob, wordsFor(this.arena.i32[blob + BlobRecord.byteLength]));
  }

  readString(blob: number): string {
    const start = (blob + BlobRecord.data) * 4;
    return blob === 0
      ? ''
      : this.bytes.toString('utf16le', start, start + this.arena.i32[blob + BlobRecord.byteLength]);
  }

  readBytes(blob: number): Uint8Array {
    return blob === 0 ? new Uint8Array(0) : new Uint8Array(this.view(blob));
  }

  equals(blob: number, value: Blob): boolean {
    if (blob === 0) return value.length === 0;
    const { i32, u16, u8 } = this.arena;
    if (i32[blob + BlobRecord.byteLength] !== byteLengthOf(value)) return false;
    const isString = typeof value === 'string';
    if (value.length > SHORT_LENGTH) return isString ? this.readString(blob) === value : this.view(blob).equals(value);
    const data = blob + BlobRecord.data;
    for (let at = 0; at < value.length; at++) {
      if (isString ? u16[data * 2 + at] !== value.charCodeAt(at) : u8[data * 4 + at] !== value[at]) return false;
    }
    return true;
  }

  /** The stored bytes themselves, for a blob that is not empty. */
  view(blob: number): Buffer {
    const start = (blob + BlobRecord.data) * 4;
    return this.bytes.subarray(start, start + this.arena.i32[blob + BlobRecord.byteLength]);
  }

  private get bytes(): Buffer {
    const { u8 } = this.arena;
    if (this.buffer.length !== u8.length) this.buffer = Buffer.from(u8.buffer);
    return this.buffer;
  }
}
