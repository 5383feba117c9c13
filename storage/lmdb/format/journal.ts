// A region's journal: how its clusters differ from its summary and pages, which are its base. A checkpoint that changes
// a few rows rewrites only this record. Folding writes a new base, and removes the journal.

import { Buffer } from 'node:buffer';
import type { Bytes } from '../file/bytes.js';

/** The start of the record, in bytes. The patches follow. */
const enum Header {
  /** u16 each. They replace what the base says. */
  mergedSquares = 0,
  overhang = 2,
  /** u32 */
  repeatedBytes = 4,
  bytes = 8,
}

/** In bytes. The patch that removes a cluster ends before `entry`. */
export const enum PatchRecord {
  /** Two u32: the slots whose rows are here. The cluster's other rows are in the base. */
  slotsLow = 0,
  slotsHigh = 4,
  /** i32: the cluster's position in the base's summary, or `NOT_IN_BASE`. */
  position = 8,
  length = 12,
  /** The cluster's new entry in the summary. */
  entry = 16,
  rows = 128,
}

export const NOT_IN_BASE = -1;

const header = Buffer.alloc(Header.bytes);

/** One cluster's part of a journal. It is rewritten in place, since garbage that outlives a checkpoint is costly. */
export class Patch {
  readonly position: number;
  low: number;
  high: number;
  /** As in the record. */
  bytes: Buffer;

  /** Without `bytes` it removes the cluster, until it is given rows. */
  constructor(position: number, bytes?: Buffer) {
    this.position = position;
    this.bytes = bytes ?? this.allocate(PatchRecord.entry);
    this.low = this.bytes.readInt32LE(PatchRecord.slotsLow);
    this.high = this.bytes.readInt32LE(PatchRecord.slotsHigh);
  }

  get isRemoval(): boolean {
    return this.bytes.length === PatchRecord.entry;
  }

  /** One that does not share the memory of a record. */
  copy(): Patch {
    return new Patch(this.position, Buffer.alloc(this.bytes.length, this.bytes));
  }

  set(low: number, high: number, entry: Uint8Array, rows: Uint8Array): void {
    if (this.bytes.length !== PatchRecord.rows + rows.length)
      this.bytes = this.allocate(PatchRecord.rows + rows.length);
    this.low = low;
    this.high = high;
    this.bytes.writeInt32LE(low, PatchRecord.slotsLow);
    this.bytes.writeInt32LE(high, PatchRecord.slotsHigh);
    this.bytes.set(entry, PatchRecord.entry);
    this.bytes.set(rows, PatchRecord.rows);
  }

  private allocate(length: number): Buffer {
    const bytes = Buffer.alloc(length);
    bytes.writeInt32LE(this.position, PatchRecord.position);
    bytes.writeInt32LE(length, PatchRecord.length);
    return bytes;
  }
}

export class Journal {
  /** By the address of their cluster, once the region is loaded. */
  readonly patches = new Map<number, Patch>();
  readonly removals: Patch[] = [];
  /** As in `Summary` and `Region`. */
  mergedSquares = 0;
  overhang = 0;
  /** How many bytes of patches were written again unchanged, since the last fold. A fold would have saved those. */
  repeatedBytes = 0;
  /** Of the record, as last read or encoded. */
  length = 0;

  /** Reads the header and the removals, and returns the other patches. They are views of `record`. */
  decode(record: Bytes): Patch[] {
    const { view, u8, length } = record;
    this.mergedSquares = view.getUint16(Header.mergedSquares, true);
    this.overhang = view.getUint16(Header.overhang, true);
    this.repeatedBytes = view.getUint32(Header.repeatedBytes, true);
    this.length = length;
    const patches: Patch[] = [];
    for (let at: number = Header.bytes; at < length; ) {
      const end = at + Math.max(view.getInt32(at + PatchRecord.length, true), PatchRecord.entry);
      const patch = new Patch(view.getInt32(at + PatchRecord.position, true), u8.subarray(at, end));
      if (patch.isRemoval) this.removals.push(patch.copy());
      else patches.push(patch);
      at = end;
    }
    return patches;
  }

  /** The record, in chunks that last until the next call. */
  encode(): Uint8Array[] {
    header.writeUInt16LE(this.mergedSquares, Header.mergedSquares);
    header.writeUInt16LE(this.overhang, Header.overhang);
    header.writeUInt32LE(Math.min(this.repeatedBytes, 2 ** 32 - 1), Header.repeatedBytes);
    const chunks = [header, ...[...this.removals, ...this.patches.values()].map(({ bytes }) => bytes)];
    this.length = chunks.reduce((length, chunk) => length + chunk.length, 0);
    return chunks;
  }
}
