// A region's journal: how its clusters differ from its summary and pages, which are its base. A checkpoint that changes
// a few rows rewrites only this record. Folding writes a new base, and removes the journal.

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

export interface Patch {
  readonly position: number;
  readonly low: number;
  readonly high: number;
  /** As in the record. */
  readonly bytes: Uint8Array;
}

/** With no `entry`, it removes the cluster. */
export function encodePatch(position: number, low: number, high: number, entry?: Uint8Array, rows?: Uint8Array): Patch {
  const bytes = new Uint8Array(rows === undefined ? PatchRecord.entry : PatchRecord.rows + rows.length);
  new Int32Array(bytes.buffer, 0, PatchRecord.entry / 4).set([low, high, position, bytes.length]);
  if (entry !== undefined) bytes.set(entry, PatchRecord.entry);
  if (rows !== undefined) bytes.set(rows, PatchRecord.rows);
  return { position, low, high, bytes };
}

function isRemoval({ bytes }: Patch): boolean {
  return bytes.length === PatchRecord.entry;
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
      const word = (field: PatchRecord): number => view.getInt32(at + field, true);
      const bytes = u8.subarray(at, at + Math.max(word(PatchRecord.length), PatchRecord.entry));
      const position = word(PatchRecord.position);
      const patch = { position, low: word(PatchRecord.slotsLow), high: word(PatchRecord.slotsHigh), bytes };
      if (isRemoval(patch)) this.removals.push(encodePatch(position, 0, 0));
      else patches.push(patch);
      at += bytes.length;
    }
    return patches;
  }

  /** The record, in chunks. */
  encode(): Uint8Array[] {
    const header = new DataView(new ArrayBuffer(Header.bytes));
    header.setUint16(Header.mergedSquares, this.mergedSquares, true);
    header.setUint16(Header.overhang, this.overhang, true);
    header.setUint32(Header.repeatedBytes, Math.min(this.repeatedBytes, 2 ** 32 - 1), true);
    const chunks: Uint8Array[] = [new Uint8Array(header.buffer)];
    for (const { bytes } of [...this.removals, ...this.patches.values()]) chunks.push(bytes);
    this.length = chunks.reduce((length, chunk) => length + chunk.length, 0);
    return chunks;
  }
}
