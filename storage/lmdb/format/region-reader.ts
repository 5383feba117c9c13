// Reads a region's records as one: its summary with the journal's patches applied, and where each cluster's rows lie.

import { fail } from '../../base/errors.js';
import { Limit } from '../../layout/clusters.js';
import { countLanes, listLanes, rankOf } from '../../layout/lanes.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import { Journal, NOT_IN_BASE, type Patch, PatchRecord } from './journal.js';
import type { Region } from './region.js';
import type { SavedSpaces } from './saved-spaces.js';
import { Entry, readSound, Summary } from './summary.js';

/** Some of a cluster's entities, among the rows that one record stores for it. */
export class Rows {
  readonly record = new Bytes();
  /** Where the columns start in the record, and how many rows each has. */
  offset = 0;
  storedCount = 0;
  /** The first `count` of these are the entities' lanes, ascending, and their rows. */
  readonly lanes = new Int32Array(Limit.lanes);
  readonly rows = new Int32Array(Limit.lanes);
  count = 0;

  /** The record has a row for each stored lane, and those of the wanted lanes are up to date. */
  select(offset: number, storedLow: number, storedHigh: number, low: number, high: number): this {
    const { lanes, rows } = this;
    this.offset = offset;
    this.storedCount = countLanes(storedLow, storedHigh);
    this.count = listLanes(low, high, lanes);
    for (let index = 0; index < this.count; index++)
      rows[index] = this.count === this.storedCount ? index : rankOf(storedLow, storedHigh, lanes[index]);
    return this;
  }

  /** From the nth column, where that and all before it are f64. Column 0 has the ids, and the geometry follows. */
  doubleAt(column: number, index: number): number {
    return this.record.f64[this.offset / 8 + column * this.storedCount + this.rows[index]];
  }
}

/** Where an entry of the summary came from. */
interface Origin {
  readonly position: number;
  readonly patch: Patch | undefined;
}

export class RegionReader {
  /** The region's clusters. Their `part` and `offset` mean nothing. */
  summary: Summary;
  private readonly records: Records;
  private readonly spaces: SavedSpaces;
  private readonly base = new Summary();
  private readonly patched = new Summary();
  private journal: Journal | undefined = undefined;
  private origins: Origin[] = [];
  private readonly baseRows = new Rows();
  private readonly patchRows = new Rows();
  /** The part that is in `baseRows`, or -1. */
  private part = -1;
  /** Of the base. */
  private bytesRead = 0;

  constructor(records: Records, spaces: SavedSpaces) {
    this.records = records;
    this.spaces = spaces;
    this.summary = this.base;
  }

  /** The other calls are about this region, until the next is read. */
  read(region: Region): Summary {
    const { records, base, patchRows } = this;
    this.part = -1;
    this.summary = base;
    this.journal = undefined;
    base.read(records, region);
    this.bytesRead = base.length;
    const { journals } = this.spaces.totalsOf(region.space);
    const lookup = journals === 0 ? 'absent' : records.search(region.journalKey, patchRows.record);
    if (lookup === 'damaged') fail('CORRUPT', `${region.describe()} cannot be read: their journal is damaged`);
    if (lookup === 'found') this.apply(new Journal());
    return this.summary;
  }

  /** The entities of an entry. They last until the next call. */
  rowsOf(region: Region, entry: number): Rows[] {
    const { summary, base, baseRows, patchRows } = this;
    const { position, patch } = this.originOf(entry / Entry.bytes);
    const low = summary.word(entry, Entry.slotsLow) & ~(patch?.low ?? 0);
    const high = summary.word(entry, Entry.slotsHigh) & ~(patch?.high ?? 0);
    const all: Rows[] = [];
    if ((low | high) !== 0) {
      const word = (field: Entry): number => base.word(position * Entry.bytes, field);
      if (position === NOT_IN_BASE || ((low & ~word(Entry.slotsLow)) | (high & ~word(Entry.slotsHigh))) !== 0)
        fail('CORRUPT', `${region.describe()} disagree with their journal`);
      if (this.part !== word(Entry.part)) this.readPart(region, word(Entry.part));
      all.push(baseRows.select(word(Entry.offset), word(Entry.slotsLow), word(Entry.slotsHigh), low, high));
    }
    if (patch !== undefined && (patch.low | patch.high) !== 0)
      all.push(
        patchRows.select(patch.bytes.byteOffset + PatchRecord.rows, patch.low, patch.high, patch.low, patch.high),
      );
    return all;
  }

  /** Sets the region's occupied cells, overhang, parts and journal from its records. */
  measure(region: Region, cellSize: number): void {
    this.summary.measure(region, cellSize);
    region.parts = this.base.parts;
    region.journal = this.journal;
    region.overhang = this.journal?.overhang ?? region.overhang;
  }

  /** After `measure`, records which cluster holds each entry, so that later saves can add to the journal. */
  link(region: Region, clusters: readonly number[]): void {
    const base = new Array<number>(this.base.length / Entry.bytes).fill(0);
    clusters.forEach((cluster, index) => {
      const { position, patch } = this.originOf(index);
      if (position !== NOT_IN_BASE) base[position] = cluster;
      if (patch !== undefined) this.journal?.patches.set(cluster, patch.copy());
    });
    region.base = base;
    region.baseBytes = this.bytesRead;
  }

  private readPart(region: Region, part: number): void {
    readSound(this.records, region, region.partKey(part), this.baseRows.record);
    this.part = part;
    this.bytesRead += this.baseRows.record.length;
  }

  private originOf(index: number): Origin {
    return this.journal === undefined ? { position: index, patch: undefined } : this.origins[index];
  }

  /** The base's clusters keep their order, and new ones follow. */
  private apply(journal: Journal): void {
    const { base, patched } = this;
    const origins: (Origin | undefined)[] = [];
    for (let position = 0; position < base.length / Entry.bytes; position++)
      origins.push({ position, patch: undefined });
    for (const patch of journal.decode(this.patchRows.record))
      origins[patch.position === NOT_IN_BASE ? origins.length : patch.position] = { position: patch.position, patch };
    for (const { position } of journal.removals) origins[position] = undefined;
    this.origins = origins.filter((origin) => origin !== undefined);

    patched.length = 0;
    patched.mergedSquares = journal.mergedSquares;
    for (const { position, patch } of this.origins) {
      const from = patch === undefined ? position * Entry.bytes : PatchRecord.entry;
      const entry = patched.extend(Entry.bytes);
      patched.u8.set((patch?.bytes ?? base.u8).subarray(from, from + Entry.bytes), entry);
    }
    this.summary = patched;
    this.journal = journal;
  }
}
