// A region's summary record: one entry for each cluster, which is all that an unopened walk needs.

import { fail } from '../../base/errors.js';
import { laneEnd } from '../../layout/lanes.js';
import { childBit } from '../../space/grid.js';
import { MAIN_SPACE_ID } from '../../space/space.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import { OVERSIZED_PREFIX, Region, SUMMARY_PREFIX } from './region.js';
import type { SavedSpaces } from './saved-spaces.js';

/** In bytes. */
export const enum Entry {
  /** f64 */
  firstId = 0,
  /** Three f64 each: a box in world units that holds the bodies. */
  min = 8,
  max = 32,
  /** Three i32: the lowest square of level 0 in its cell. */
  cell = 56,
  /** Two u32: the slots that its entities had, which a reader may have been told. */
  slotsLow = 68,
  slotsHigh = 72,
  categoryUnion = 76,
  categoryIntersection = 80,
  layout = 84,
  /** The page record that holds its columns, and where they start. */
  part = 88,
  offset = 92,
  /** Three u16, then three u8: its home is the share of the cell around this spot, halved so often along each axis. */
  spot = 96,
  depths = 102,
  /** u8: its `Role`, and from `LEVEL_SHIFT` up, its cell's level. */
  role = 105,
  bytes = 106,
}

/** What a cluster was to its cell. It affects only speed. */
export const enum Role {
  takesArrivals,
  draining,
  setAside,
}

export const LEVEL_SHIFT = 4;
export const OVERHANG_STEPS = 64;

export class Summary extends Bytes {
  /** A bit for each square of level 0 in which a merged cell has an entity. If there is any, a u16 ends the record. */
  mergedSquares = 0;

  read(records: Records, region: Region): void {
    readSound(records, region, region.summaryKey, this);
    const entriesEnd = this.length - (this.length % Entry.bytes);
    this.mergedSquares = entriesEnd < this.length ? this.view.getUint16(entriesEnd, true) : 0;
    this.length = entriesEnd;
  }

  /** The record, in chunks that last until the summary changes. */
  encode(): Uint8Array[] {
    const { content, mergedSquares } = this;
    return mergedSquares === 0 ? [content] : [content, Uint8Array.of(mergedSquares, mergedSquares >> 8)];
  }

  /** How many records of pages it refers to. */
  get parts(): number {
    return this.length === 0 ? 0 : this.word(this.length - Entry.bytes, Entry.part) + 1;
  }

  roleAt(entry: number): Role {
    return this.u8[entry + Entry.role] & ((1 << LEVEL_SHIFT) - 1);
  }

  levelAt(entry: number): number {
    return this.u8[entry + Entry.role] >> LEVEL_SHIFT;
  }

  word(entry: number, field: number): number {
    return this.view.getInt32(entry + field, true);
  }

  double(entry: number, field: number): number {
    return this.view.getFloat64(entry + field, true);
  }

  cellAt(entry: number, axis: number): number {
    return this.word(entry, Entry.cell + axis * 4);
  }

  /** One side of its box, in cells from the start of `cell`. */
  sideAt(entry: number, side: Entry.min | Entry.max, axis: number, cell: number, cellSize: number): number {
    return (this.double(entry, side + axis * 8) - cell * cellSize) / cellSize;
  }

  /** One past its last slot. */
  capacityAt(entry: number): number {
    return laneEnd(this.word(entry, Entry.slotsLow), this.word(entry, Entry.slotsHigh));
  }

  /** Sets the region's occupied cells and overhang from this summary. */
  measure(region: Region, cellSize: number): void {
    if (region.isOversized) return;
    region.cells = region.mergedSquares = this.mergedSquares;
    for (let entry = 0; entry < this.length; entry += Entry.bytes)
      if (this.levelAt(entry) === 0) region.cells |= childBit(this.cellAt(entry, 0), this.cellAt(entry, 1));
    region.overhang = this.measureOverhang(cellSize);
  }

  /** How far its boxes reach out of their cells, in `OVERHANG_STEPS` of a cell. */
  measureOverhang(cellSize: number): number {
    let overhang = 0;
    for (let entry = 0; entry < this.length; entry += Entry.bytes) {
      const width = 1 << (this.levelAt(entry) * 2);
      for (let axis = 0; axis < 2; axis++) {
        const before = -this.sideAt(entry, Entry.min, axis, this.cellAt(entry, axis), cellSize);
        const beyond = this.sideAt(entry, Entry.max, axis, this.cellAt(entry, axis), cellSize) - width;
        overhang = Math.max(overhang, before, beyond);
      }
    }
    return Math.ceil(overhang * OVERHANG_STEPS);
  }
}

/** The saved groups of oversized clusters. */
export function listOversized(records: Records, spaces: SavedSpaces): Region[] {
  const prefix = SUMMARY_PREFIX + OVERSIZED_PREFIX;
  const names = Array.from(records.keys(prefix), (key) => key.slice(prefix.length).split(/[:,]/).map(Number));
  const expected = spaces.ids.reduce((sum, space) => sum + spaces.totalsOf(space).oversizedRegions, 0);
  if (names.length !== expected) fail('CORRUPT', `${names.length} of ${expected} groups of oversized bodies are left`);
  const withSpaces = names.map((name) => (name.length === 2 ? [MAIN_SPACE_ID, ...name] : name));
  return withSpaces.map(([space, x, y]) => new Region(space, x, y, true));
}

export function readSound(records: Records, region: Region, key: string, into: Bytes): void {
  const lookup = records.read(key, into);
  if (lookup !== 'found') fail('CORRUPT', `${region.describe()} cannot be read: record '${key}' is ${lookup}`);
}
