// The record that describes a saved world. Its key, its checksum and its `format` are the same in every version.

import { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import type { IdRange } from '../../entities/ids.js';
import type { FieldType } from '../../schema/field-types.js';
import type { FullSchema } from '../../schema/schema.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';

export const FORMAT = 2;
export const HEAD_KEY = 'hinterland';

/** The fields that a table had when some of its clusters were written. */
export interface SavedLayout {
  readonly id: number;
  readonly fields: readonly (readonly [name: string, type: FieldType])[];
}

export interface SavedTable {
  readonly name: string;
  readonly schema: FullSchema;
  /** The highest `version` declared, or 0. Releases up to 0.2.1 did not record it. */
  readonly version?: number;
  readonly size: number;
  /** Oldest first. The last is the layout that clusters are written in now. */
  readonly layouts: readonly SavedLayout[];
}

/** The tree of a look-up that has entries. */
export interface SavedLookup {
  readonly table: string;
  readonly field: string;
  /** The number in the keys of its records. */
  readonly id: number;
  readonly root: number;
  nextNode: number;
}

/** What the records of one space's regions add up to. The head has those of the main space. */
export interface Totals {
  regions: number;
  oversizedRegions: number;
  cells: number;
  journals: number;
  /** One bit for each record of the atlas's top level. */
  atlasRoots: number;
  /** At n, how many regions have bodies that reach up to n 64ths of a cell out of their cell. */
  overhangs: number[];
}

/** Cells between which every cluster of a space's grid lies. */
export interface Bounds {
  minCell: number[];
  maxCell: number[];
}

export interface Head extends Totals, Bounds {
  /** Every record of format 1 is also one of format 2, so a world's first checkpoint only has to raise this. */
  format: number;
  readonly cellSize: number;
  checkpoint: number;
  /** No saved entity has this id or a higher one. */
  nextId: number;
  /** A shard of a realm holds other shards' ids too, so its counter is kept apart. */
  shard?: { readonly nextId: number; readonly idRanges: readonly IdRange[] };
  nextLayout: number;
  tables: SavedTable[];
  metaKeys: number;
  /** How many records of queued commands there are, if any. */
  commandParts?: number;
  /** How many records of further spaces there are, and the id of the next. Both are absent until there has been one. */
  spaces?: number;
  nextSpace?: number;
  /** If there is a log: how many records it has, and the id counter at its end. */
  log?: { readonly parts: number; readonly nextId: number };
  lookups?: SavedLookup[];
}

export function noTotals(): Totals {
  return { regions: 0, oversizedRegions: 0, cells: 0, journals: 0, atlasRoots: 0, overhangs: [] };
}

export function newHead(cellSize: number, nextId: number): Head {
  const bounds = { minCell: [0, 0, 0], maxCell: [0, 0, 0] };
  return {
    format: FORMAT,
    cellSize,
    checkpoint: 0,
    nextId,
    nextLayout: 0,
    tables: [],
    metaKeys: 0,
    ...bounds,
    ...noTotals(),
  };
}

/** The next id that the world would issue. */
export function counterOf(head: Head): number {
  return (head.shard ?? head).nextId;
}

export function encodeHead(head: Head): Buffer {
  return Buffer.from(JSON.stringify(head));
}

export function readHead(records: Records): Head {
  const { file } = records.tree.database;
  const bytes = new Bytes();
  const lookup = records.read(HEAD_KEY, bytes);
  if (lookup === 'absent') fail('NOT_A_WORLD', `${file} is an lmdb file, but holds no hinterland world`);
  if (lookup === 'damaged') fail('CORRUPT', `the head record of ${file} is damaged`);
  const head: Head = { journals: 0, ...JSON.parse(bytes.content.toString()) };
  if (!(head.format <= FORMAT))
    fail(
      'NEWER_FORMAT',
      `${file} has format ${head.format}, and this release reads up to ${FORMAT}; upgrade hinterland`,
    );
  return head;
}
