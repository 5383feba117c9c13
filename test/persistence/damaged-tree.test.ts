// Opening checks only the start of lmdb's tree. These files are far larger, and their long keys make the tree deep.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { HinterlandError } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError } from '../support/refusals.js';
import { expectRejection, fileOf, flip, open, savedRow, temporaryDirectory } from './support.js';

const KEYS = 3000;
const PAGE_SIZE_AT = 48;
const KEY_SIZE_AT = 6;
const PAGE = { flags: 18, lower: 20, body: 24 };

const keyOf = (n: number) => String(n).padStart(5, '0').padEnd(200, '.');
/** Every seventh is too large for its leaf. */
const textOf = (n: number) => `value ${n};`.padEnd(n % 7 === 0 ? 5000 : 600);

async function savedLibrary() {
  const path = temporaryDirectory();
  const world = await open(path);
  // The second round leaves free pages.
  for (const step of [1, 50]) {
    for (let n = 0; n < KEYS; n += step) world.meta.set(keyOf(n), textOf(n));
    await world.checkpoint();
  }
  await world.close();
  const file = fileOf(path);
  const sound = readFileSync(file);
  return { path, file, sound, pageSize: sound.readUInt32LE(PAGE_SIZE_AT) };
}

test('a damaged leaf fails the reads and checkpoints that need it, and no others', async () => {
  const { path, file, sound, pageSize } = await savedLibrary();
  // A page that has been split may still hold a stale copy.
  for (let at = sound.indexOf('value 2902;'); at >= 0; at = sound.indexOf('value 2902;', at + 1)) {
    const page = at - (at % pageSize);
    sound.fill(0xff, page + PAGE.lower, page + PAGE.body);
  }
  writeFileSync(file, sound);
  const world = await open(path);
  expectError(() => world.meta.get(keyOf(2902)), 'CORRUPT', '02902');
  expectError(() => world.meta.entries(), 'CORRUPT', 'of its tree');
  expectError(() => world.validate(), 'CORRUPT', 'of its tree');
  expect(world.meta.get(keyOf(2000))).toBe(textOf(2000));
  world.meta.delete(keyOf(2000));
  await world.checkpoint();
  world.meta.set(keyOf(2902), 'anew');
  await expectRejection(world.checkpoint(), 'CORRUPT', 'of its tree');
});

test('damage anywhere in the tree is an error or harmless, and never a crash or a wrong answer', async () => {
  const { path, file, sound, pageSize } = await savedLibrary();
  const random = new Random(1);
  const starts = times(sound.length / pageSize, (page) => page * pageSize);
  const [branches, leaves, overflows] = [1, 2, 4].map((kind) => starts.filter((at) => sound[at + PAGE.flags] === kind));
  // Commit numbers are the keys of the free tree, and its values list the free pages.
  const freeLists = leaves.filter(
    (page) => sound[page + PAGE.body + sound.readUInt16LE(page + PAGE.body) + KEY_SIZE_AT] === 8,
  );
  const nodeOf = (page: number) => {
    const index = random.integer(0, Math.max(sound.readUInt16LE(page + PAGE.lower) / 2 - 1, 0));
    return page + PAGE.body + sound.readUInt16LE(page + PAGE.body + index * 2);
  };
  let refusals = 0;
  for (let round = 0; round < Number(process.env.DAMAGE_ROUNDS ?? 40); round++) {
    const pages = random.pick([branches, leaves, overflows, freeLists]);
    const page = random.pick(pages);
    const inNode = pages !== overflows && random.chance(0.5);
    const at = inNode ? nodeOf(page) + random.integer(0, 40) : page + random.integer(0, PAGE.body + 4);
    const offset = Math.min(at, page + pageSize - 1);
    writeFileSync(file, sound.with(offset, sound[offset] ^ (1 << random.integer(0, 7))));
    const reads = random.chance(0.5);
    const visit = async () => {
      const world = await openWorld(path);
      try {
        for (let n = KEYS - 1; n >= 0; n--) {
          if (reads) expect(world.meta.get(keyOf(n))).toBe(textOf(n));
          else if (n % 10 !== 0) world.meta.delete(keyOf(n));
        }
        await world.checkpoint();
      } finally {
        await world.close({ save: false });
      }
    };
    await visit().catch((error) => {
      if (!(error instanceof HinterlandError && error.code === 'CORRUPT')) throw error;
      refusals++;
    });
  }
  expect(refusals).toBeGreaterThan(10);
});

test('a sound tree is never taken for damaged, however its unchecked parts are merged and split', async () => {
  const { path } = await savedLibrary();
  const random = new Random(2);
  const expected = new Map(times(KEYS, (n) => [keyOf(n), textOf(n)]));
  for (let run = 0; run < Number(process.env.DAMAGE_ROUNDS ?? 8); run++) {
    const world = await open(path);
    const reader = await open(path, { readOnly: true });
    if (run % 2 === 0) await reader.close();
    if (run % 3 === 0)
      expect(world.meta.entries('01')).toHaveLength([...expected.keys()].filter((key) => key.startsWith('01')).length);
    for (let commit = 0; commit < 6; commit++) {
      const [first, removes] = [random.integer(0, KEYS), random.chance(0.4)];
      for (const n of times(random.pick([1, 5, 30, 200]), (index) => first + index)) {
        for (const entries of [world.meta, expected]) {
          if (removes) entries.delete(keyOf(n));
          else entries.set(keyOf(n), textOf(n + run));
        }
      }
      await world.checkpoint();
    }
    expect(new Map(world.meta.entries())).toEqual(expected);
    world.validate();
    if (run % 2 === 1) reader.meta.entries();
    await Promise.all([reader.close(), world.close()]);
  }
});

test('a key that is damaged into another is not taken for absent', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  for (const key of ['key 2', 'key 3', 'key 4']) world.meta.set(key, key);
  await world.close();
  flip(path, Buffer.from('key 3', 'utf16le'), 8);
  const reopened = await open(path);
  expectError(() => reopened.meta.get('key 3'), 'CORRUPT', 'key 3');
});

test.each([
  ['an entity', Buffer.from('unit 7;', 'utf16le'), 'cells (56, 0)'],
  ['the id directory', Buffer.from('ids/0'), 'ids'],
])('a backup of a world with damage to %s is refused, and leaves nothing', async (_, needle, mention) => {
  const path = await savedRow();
  flip(path, needle, 9);
  const target = temporaryDirectory();
  for (const readOnly of [false, true])
    await expectRejection((await open(path, { readOnly })).backup(target), 'CORRUPT', 'no backup', mention);
  expect(readdirSync(target)).toEqual([]);
});
