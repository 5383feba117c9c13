// Checks a world's records against their checksums and against each other, one at a time and without loading any.

import { fail } from '../../base/errors.js';
import { countBits } from '../../layout/lanes.js';
import type { Records } from '../file/records.js';
import { Atlas } from './atlas.js';
import { type Head, readHead, type Totals } from './head.js';
import { IdBook } from './id-book.js';
import { Region } from './region.js';
import { RegionReader } from './region-reader.js';
import { COMMANDS_PREFIX, LOG_PREFIX, readCommandParts } from './saved-commands.js';
import { verifyLookups } from './saved-lookups.js';
import { SavedMeta } from './saved-meta.js';
import { SavedSpaces } from './saved-spaces.js';
import { Entry, listOversized } from './summary.js';

/** A sum over ids and their regions, whatever their order. */
class Digest {
  count = 0;
  sum = 0;

  add(id: number, space: number, x: number, y: number): void {
    let hash = 0;
    for (const word of [id | 0, (id / 2 ** 32) | 0, space, x, y]) {
      hash = Math.imul(hash ^ word, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    this.count++;
    this.sum = (this.sum + hash) | 0;
  }
}

/** Reads regions, and adds up what they hold. */
class Census {
  /** The entities of the grid. */
  readonly ids = new Digest();
  /** How many entities each layout has. */
  readonly sizes = new Map<number, number>();
  /** How many entities each space has. */
  readonly spaceSizes = new Map<number, number>();
  journals = 0;
  private readonly cellSize: number;
  private readonly reader: RegionReader;

  constructor(records: Records, head: Head, spaces: SavedSpaces) {
    this.cellSize = head.cellSize;
    this.reader = new RegionReader(records, spaces);
  }

  take(region: Region): Region {
    const { reader, sizes } = this;
    const summary = reader.read(region);
    reader.measure(region, this.cellSize);
    if (region.journal !== undefined) this.journals++;
    for (let entry = 0; entry < summary.length; entry += Entry.bytes) {
      const sources = reader.rowsOf(region, entry).sort((a, b) => a.lanes[0] - b.lanes[0]);
      if (sources[0]?.doubleAt(0, 0) !== summary.double(entry, Entry.firstId))
        fail('CORRUPT', `${region.describe()} disagree with their summary`);
      const layout = summary.word(entry, Entry.layout);
      for (const rows of sources) {
        sizes.set(layout, (sizes.get(layout) ?? 0) + rows.count);
        this.spaceSizes.set(region.space, (this.spaceSizes.get(region.space) ?? 0) + rows.count);
        for (let index = 0; index < rows.count && !region.isOversized; index++)
          this.ids.add(rows.doubleAt(0, index), region.space, region.x, region.y);
      }
    }
    return region;
  }
}

function checkCount(what: string, found: number, expected: number): void {
  if (found !== expected) fail('CORRUPT', `the saved world has ${found} ${what}, and should have ${expected}`);
}

function* verifyLand(atlas: Atlas, census: Census, space: number, totals: Totals): Generator<void> {
  let [regions, cells] = [0, 0];
  for (const [x, y] of atlas.regions(space)) {
    const region = census.take(new Region(space, x, y));
    if (region.cells !== atlas.nodeAt(space, x, y, 1)) fail('CORRUPT', `${region.describe()} disagree with the atlas`);
    regions++;
    cells += countBits(region.cells);
    yield;
  }
  checkCount('regions', regions, totals.regions);
  checkCount('cells', cells, totals.cells);
}

/** Checks one region at each step, so that the caller may let other work in between. */
export function* verifyRecords(records: Records, head: Head): Generator<void> {
  yield* records.tree.checkAll();
  readHead(records);
  const spaces = new SavedSpaces(records, head);
  const facts = spaces.read();
  const atlas = new Atlas(records, spaces);
  const census = new Census(records, head, spaces);
  for (const space of spaces.ids) yield* verifyLand(atlas, census, space, spaces.totalsOf(space));
  for (const region of listOversized(records, spaces)) census.take(region);
  for (const [space, { name, sizes }] of facts) {
    const expected = sizes.reduce((sum, [, size]) => sum + size, 0);
    checkCount(`entities in space '${name}'`, census.spaceSizes.get(space) ?? 0, expected);
  }
  const journals = spaces.ids.reduce((sum, space) => sum + spaces.totalsOf(space).journals, 0);
  checkCount('journals', census.journals, journals);
  for (const { name, size, layouts } of head.tables) {
    const found = layouts.reduce((sum, { id }) => sum + (census.sizes.get(id) ?? 0), 0);
    checkCount(`entities in table '${name}'`, found, size);
  }

  const inDirectory = new Digest();
  yield* new IdBook(records, head, spaces).visitAll((id, space, x, y) => inDirectory.add(id, space, x, y));
  checkCount('ids in its directory', inDirectory.count, census.ids.count);
  if (inDirectory.sum !== census.ids.sum) fail('CORRUPT', 'the saved id directory disagrees with the saved entities');

  for (const _ of readCommandParts(records, COMMANDS_PREFIX, head.commandParts)) yield;
  for (const _ of readCommandParts(records, LOG_PREFIX, head.log?.parts)) yield;

  yield* verifyLookups(records);

  let metaKeys = 0;
  for (const _ of new SavedMeta(records, head).keys('')) yield void metaKeys++;
  checkCount('meta keys', metaKeys, head.metaKeys);
}
