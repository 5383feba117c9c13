// Keeps ids from being issued twice after a crash. Ids are issued before a checkpoint saves them, so a separate file
// holds an upper bound on the issued ids. The bound is raised in large steps, so the file is seldom written.

import { Buffer } from 'node:buffer';
import {
  closeSync,
  existsSync,
  fdatasyncSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { CHECKSUM_BYTES } from './checksum.js';
import { fsyncPath } from './durable.js';
import { attempt } from './failures.js';

export const RESERVATION_FILE = 'reserved-ids';
const ID_BYTES = 8;
const RESERVATION_BYTES = ID_BYTES + CHECKSUM_BYTES;
const FIRST_STEP = 2 ** 16;
const MAX_STEP = 2 ** 32;

function encode(end: number): Buffer {
  const bytes = Buffer.alloc(RESERVATION_BYTES);
  bytes.writeDoubleLE(end);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, ID_BYTES)), ID_BYTES);
  return bytes;
}

function decode(bytes: Buffer): number | undefined {
  return bytes.length === RESERVATION_BYTES && encode(bytes.readDoubleLE()).equals(bytes)
    ? bytes.readDoubleLE()
    : undefined;
}

/**
 * Returns the first id that was surely never issued. The file is 'lost' if it is damaged, or missing although a writer
 * has opened the world before. It is 'absent' in a new world or a backup.
 */
export function readReservation(
  directory: string,
  savedNextId: number,
  hadWriter: boolean,
): { end: number; state: 'sound' | 'lost' | 'absent' } {
  const file = join(directory, RESERVATION_FILE);
  const exists = existsSync(file);
  const reserved = exists ? decode(attempt(`read ${file}`, () => readFileSync(file))) : undefined;
  if (reserved !== undefined) return { end: Math.max(reserved, savedNextId), state: 'sound' };
  return hadWriter || exists ? { end: savedNextId + MAX_STEP, state: 'lost' } : { end: savedNextId, state: 'absent' };
}

export class IdReservation {
  /** No id from here on has ever been issued. */
  end: number;
  /** Whether the file was damaged or deleted. The counter then skips more ids than a run is likely to have issued. */
  readonly wasLost: boolean;
  private readonly file: string;
  private readonly descriptor: number;
  private step = FIRST_STEP;

  constructor(directory: string, savedNextId: number, hadWriter: boolean) {
    this.file = join(directory, RESERVATION_FILE);
    const { end, state } = readReservation(directory, savedNextId, hadWriter);
    this.end = end;
    this.wasLost = state === 'lost';
    if (state !== 'sound') {
      // The file is created atomically, so a short one always means damage.
      writeFileSync(`${this.file}.new`, encode(this.end), { flush: true });
      renameSync(`${this.file}.new`, this.file);
      fsyncPath(directory);
    }
    this.descriptor = openSync(this.file, 'r+');
  }

  /** Makes it safe to issue every id below `end`. It reserves further ahead each time that it has to write. */
  reserve(end: number): void {
    if (end <= this.end) return;
    this.write(end + this.step);
    this.step = Math.min(this.step * 2, MAX_STEP);
  }

  /** Gives back the ids that were not issued. */
  releaseUnused(nextId: number): void {
    try {
      if (nextId < this.end) this.write(nextId);
    } catch {
      // Those ids are merely skipped.
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private write(end: number): void {
    const bytes = encode(end);
    // If the write fails, the file may hold either bound, so only the lower one can be relied on.
    this.end = Math.min(this.end, end);
    attempt(`reserve ids in ${this.file}`, () => {
      writeSync(this.descriptor, bytes, 0, bytes.length, 0);
      fdatasyncSync(this.descriptor);
    });
    this.end = end;
  }
}
