// The spaces of a saved world. The head describes the main one. Each other has a record of its own, so that a
// checkpoint writes only the spaces that changed.

import { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import { MAIN_SPACE_ID } from '../../space/space.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import { type Bounds, type Head, noTotals, type Totals } from './head.js';

const SPACES_PREFIX = 'spaces/';

/** What a space's record says of it, apart from its totals. */
export interface SpaceFacts extends Bounds {
  readonly name: string;
  /** How many entities each saved table has there, if any. */
  readonly sizes: readonly (readonly [table: string, size: number])[];
}

export class SavedSpaces {
  private readonly records: Records;
  private readonly head: Head;
  private readonly others = new Map<number, Totals>();

  constructor(records: Records, head: Head) {
    this.records = records;
    this.head = head;
  }

  /** The main space comes first. */
  get ids(): number[] {
    return [MAIN_SPACE_ID, ...this.others.keys()];
  }

  has(space: number): boolean {
    return space === MAIN_SPACE_ID || this.others.has(space);
  }

  /** A space that has not been saved yet has no regions. */
  totalsOf(space: number): Totals {
    return space === MAIN_SPACE_ID ? this.head : (this.others.get(space) ?? noTotals());
  }

  /** Starts over from the records. Returns the facts of each space but the main one, by ascending id. */
  read(): Map<number, SpaceFacts> {
    const { records, head } = this;
    const ids = head.spaces
      ? Array.from(records.keys(SPACES_PREFIX), (key) => Number(key.slice(SPACES_PREFIX.length)))
      : [];
    if (ids.length !== (head.spaces ?? 0)) fail('CORRUPT', `${ids.length} of ${head.spaces} saved spaces are left`);
    const bytes = new Bytes();
    const facts = new Map<number, SpaceFacts>();
    this.others.clear();
    for (const id of ids.sort((a, b) => a - b)) {
      if (records.read(SPACES_PREFIX + id, bytes) !== 'found') fail('CORRUPT', `the record of space ${id} is damaged`);
      const { name, sizes, minCell, maxCell, ...totals }: SpaceFacts & Totals = JSON.parse(bytes.content.toString());
      facts.set(id, { name, sizes, minCell, maxCell });
      this.others.set(id, totals);
    }
    return facts;
  }

  /** Starts to keep the totals of a space, unless it does already. */
  add(space: number): void {
    if (this.has(space)) return;
    this.others.set(space, noTotals());
    this.head.spaces = this.others.size;
  }

  write(space: number, facts: SpaceFacts): void {
    this.records.put(SPACES_PREFIX + space, Buffer.from(JSON.stringify({ ...facts, ...this.totalsOf(space) })));
  }

  remove(space: number): void {
    this.others.delete(space);
    this.head.spaces = this.others.size;
    this.records.remove(SPACES_PREFIX + space);
  }
}
