// Checks a world's records against their checksums and against each other, one at a time and without loading any.

import { fail } from '../errors.js';
import { countBits } from '../lanes.js';
import { Bytes } from './bytes.js';
import { readHead } from './head.js';
import { Region } from './region.js';
import type { SavedWorld } from './saved-world.js';
import { Entry, readSound, Summary } from './summary.js';

/** A sum over ids and their regions, whatever their order. */
class Digest {
  count = 0;
  sum = 0;

  add(id: number, x: number, y: number): void {
    let hash = 0;
    for (const word of [id | 0, (id / 2 ** 32) | 0, x, y]) {
      hash = Math.imul(hash ^ word, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    this.count++;
    this.sum = (this.sum + hash) | 0;
  }
}

function checkCount(what: string, found: number, expected: number): void {
  if (found !== expected) fail('CORRUPT', `the saved world has ${found} ${what}, and should have ${expected}`);
}

export function verifySaved({ records, head, atlas, ids, layouts, store }: SavedWorld, groups: number[][]): void {
  const summary = new Summary();
  const pages = new Bytes();
  const inPages = new Digest();
  const sizes = new Map<string, number>();
  const verifyRegion = (region: Region): void => {
    summary.read(records, region);
    summary.measure(region, store.arena.cellSize);
    for (let entry = 0, part = -1; entry < summary.length; entry += Entry.bytes) {
      if (part !== summary.word(entry, Entry.part)) readSound(records, region, region.partKey(++part), pages);
      const { name } = layouts.get(summary.word(entry, Entry.layout)).table;
      const count = summary.countAt(entry);
      const first = summary.word(entry, Entry.offset) / 8;
      if (pages.f64[first] !== summary.double(entry, Entry.firstId))
        fail('CORRUPT', `${region.describe()} disagree with their summary`);
      sizes.set(name, (sizes.get(name) ?? 0) + count);
      for (let row = 0; row < count && region.members === undefined; row++)
        inPages.add(pages.f64[first + row], region.x, region.y);
    }
  };

  records.open.checkPages(Infinity);
  readHead(records);
  atlas.forget();
  let regions = 0;
  let cells = 0;
  atlas.forEachRegion((x, y) => {
    const region = new Region(x, y, false);
    verifyRegion(region);
    if (region.cells !== atlas.nodeAt(x, y, 1)) fail('CORRUPT', `${region.describe()} disagree with the atlas`);
    regions++;
    cells += countBits(region.cells);
  });
  for (const [x, y] of groups) verifyRegion(new Region(x, y, true));
  checkCount('regions', regions, head.regions);
  checkCount('cells', cells, head.cells);
  checkCount('groups of oversized bodies', groups.length, head.oversizedRegions);
  for (const { name, size } of head.tables) checkCount(`entities in table '${name}'`, sizes.get(name) ?? 0, size);

  const inDirectory = new Digest();
  ids.forEachId((id, x, y) => inDirectory.add(id, x, y));
  checkCount('ids in its directory', inDirectory.count, inPages.count);
  if (inDirectory.sum !== inPages.sum) fail('CORRUPT', 'the saved id directory disagrees with the saved entities');
}
