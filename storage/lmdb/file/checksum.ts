// A record ends with a CRC-32. It covers the key too, so that a record under the wrong key is noticed.

import { Buffer } from 'node:buffer';
import { crc32, deflateSync } from 'node:zlib';
import type { Write } from './database.js';

export const CHECKSUM_BYTES = 4;

// Node's zlib looks for the processor's CRC instructions, which are six times as fast, only when it first compresses.
deflateSync('');

/** Keys are strings of bytes. */
export function keyBytes(key: string): Buffer {
  return Buffer.from(key, 'latin1');
}

function checksumOf(name: Buffer, value: Buffer): number {
  return crc32(new Uint8Array(value.buffer, value.byteOffset, value.length - CHECKSUM_BYTES), crc32(name));
}

/** Joins the chunks into one value, which ends with room for its checksum. */
export function joinChunks(chunks: readonly Uint8Array[], allocate: (length: number) => Buffer): Buffer {
  const value = allocate(chunks.reduce((length, chunk) => length + chunk.length, CHECKSUM_BYTES));
  let end = 0;
  for (const chunk of chunks) {
    value.set(chunk, end);
    end += chunk.length;
  }
  return value;
}

/** Fills in the checksum of a value from `joinChunks`. */
export function writeOf(key: string, value: Buffer): Write {
  const name = keyBytes(key);
  value.writeUInt32LE(checksumOf(name, value), value.length - CHECKSUM_BYTES);
  return { key, name, value };
}

export function encodeWrite(key: string, chunks: readonly Uint8Array[]): Write {
  return writeOf(key, joinChunks(chunks, Buffer.alloc));
}

export function hasValidChecksum(name: Buffer, value: Buffer): boolean {
  const end = value.length - CHECKSUM_BYTES;
  return end >= 0 && checksumOf(name, value) === value.readUInt32LE(end);
}
