// Strings and bytes live in the heap, and a page holds their address; 0 is the empty value.
// Strings are UTF-16, so that any JavaScript string comes back exactly.

import { readUtf16, writeUtf16 } from '#utf16';
import { BlobRecord } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import type { Arena } from './arena.js';
import { GRANULE_WORDS, granulesOf, type Heap } from './heap.js';

export type Blob = string | Uint8Array;

export const MAX_BLOB_BYTES = 2 ** 28;
/** Up to this length, comparing a string in a loop is faster than reading it first. */
const SHORT_LENGTH = 64;

export function byteLengthOf(value: Blob): number {
  return typeof value === 'string' ? value.length * 2 : value.length;
}

function wordsFor(byteLength: number): number {
  return BlobRecord.data + Math.ceil(byteLength / 4);
}

export class Blobs {
  private readonly arena: Arena;
  private readonly heap: Heap;

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
  }

  /** The memory that all of them take. */
  get heapBytes(): number {
    return this.arena.i32[Global.blobGranules] * GRANULE_WORDS * 4;
  }

  /** The memory that one takes, if it is not empty. */
  heapBytesAt(blob: number): number {
    return granulesOf(wordsFor(this.byteLengthAt(blob))) * GRANULE_WORDS * 4;
  }

  /** Throws OUT_OF_MEMORY. */
  store(value: Blob): number {
    const byteLength = byteLengthOf(value);
    if (byteLength === 0) return 0;
    const blob = this.heap.allocate(wordsFor(byteLength));
    this.arena.i32[Global.blobGranules] += granulesOf(wordsFor(byteLength));
    this.arena.i32[blob + BlobRecord.byteLength] = byteLength;
    const { u8, u16 } = this.arena;
    const data = blob + BlobRecord.data;
    if (typeof value === 'string') writeUtf16(u16, data * 2, value);
    else u8.set(value, data * 4);
    return blob;
  }

  free(blob: number): void {
    if (blob === 0) return;
    const words = wordsFor(this.byteLengthAt(blob));
    this.arena.i32[Global.blobGranules] -= granulesOf(words);
    this.heap.free(blob, words);
  }

  /** For a blob that is not empty. */
  byteLengthAt(blob: number): number {
    return this.arena.i32[blob + BlobRecord.byteLength];
  }

  readString(blob: number): string {
    return blob === 0 ? '' : readUtf16(this.arena.u16, (blob + BlobRecord.data) * 2, this.byteLengthAt(blob) / 2);
  }

  readBytes(blob: number): Uint8Array {
    return blob === 0 ? new Uint8Array(0) : new Uint8Array(this.view(blob));
  }

  equals(blob: number, value: Blob): boolean {
    if (blob === 0) return value.length === 0;
    const { i32, u16, u8 } = this.arena;
    if (i32[blob + BlobRecord.byteLength] !== byteLengthOf(value)) return false;
    const isString = typeof value === 'string';
    if (isString && value.length > SHORT_LENGTH) return this.readString(blob) === value;
    const data = blob + BlobRecord.data;
    for (let at = 0; at < value.length; at++) {
      if (isString ? u16[data * 2 + at] !== value.charCodeAt(at) : u8[data * 4 + at] !== value[at]) return false;
    }
    return true;
  }

  /** The stored bytes themselves, for a blob that is not empty. */
  view(blob: number): Uint8Array {
    const start = (blob + BlobRecord.data) * 4;
    return this.arena.u8.subarray(start, start + this.arena.i32[blob + BlobRecord.byteLength]);
  }
}
