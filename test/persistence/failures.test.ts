import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { HinterlandError } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { open as openLmdb } from 'lmdb';
import { describe, expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { expectError, untyped } from '../support/refusals.js';
import {
  everything,
  expectRejection,
  FAR,
  fileOf,
  flip,
  open,
  runScript,
  savedRow,
  temporaryDirectory,
  UNIT,
} from './support.js';

const openRaw = (path: string) =>
  openLmdb<Buffer, Buffer>({ path: fileOf(path), encoding: 'binary', keyEncoding: 'binary' });

describe('opening', () => {
  test('a second writer is refused, in this process and in another, until the first closes', async () => {
    const path = await savedRow();
    const first = await open(path);
    await expectRejection(openWorld(path), 'WORLD_IN_USE', path);
    expect(runScript(path, 'await openWorld(path);').stderr).toContain('WORLD_IN_USE');
    await first.close();
    expect((await open(path)).size).toBe(20);
  });

  test('a world that is not there is not created by a reader, or with create: false', async () => {
    const path = temporaryDirectory();
    await expectRejection(openWorld(path, { readOnly: true }), 'WORLD_NOT_FOUND', path);
    await expectRejection(openWorld(path, { create: false }), 'WORLD_NOT_FOUND', path);
    expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined();
  });

  test.each<[string, string, (file: string) => void]>([
    ['missing', 'WORLD_NOT_FOUND', (file) => rmSync(file)],
    ['empty', 'NOT_A_WORLD', (file) => truncateSync(file, 0)],
    ['foreign', 'NOT_A_WORLD', (file) => writeFileSync(file, 'name,x,y\n'.repeat(5000))],
    ['cut to 100 bytes', 'CORRUPT', (file) => truncateSync(file, 100)],
    ['cut to two pages', 'CORRUPT', (file) => truncateSync(file, 8192)],
    ['cut in half', 'CORRUPT', (file) => truncateSync(file, statSync(file).size / 2)],
    ['one byte short', 'CORRUPT', (file) => truncateSync(file, statSync(file).size - 1)],
  ])('a file that is %s is refused with %s, and never becomes an empty world', async (_, code, damage) => {
    const path = await savedRow(200);
    damage(fileOf(path));
    for (const readOnly of [false, true, false])
      await expectRejection(openWorld(path, { readOnly }), code, 'world.mdb');
  });

  test("another program's lmdb file, or a file in place of the directory, is not a world", async () => {
    const path = temporaryDirectory();
    const raw = openRaw(path);
    await raw.put(Buffer.from('key'), Buffer.from('value'));
    await raw.close();
    await expectRejection(openWorld(path), 'NOT_A_WORLD');
    await expectRejection(openWorld(fileOf(path)), 'NOT_A_WORLD', 'directory');
  });

  test('a newer format is refused', async () => {
    const path = await savedRow();
    const key = Buffer.from('hinterland');
    const value = Buffer.from('{"format":3}....');
    value.writeUInt32LE(crc32(value.subarray(0, -4), crc32(key)), value.length - 4);
    const raw = openRaw(path);
    await raw.put(key, value);
    await raw.close();
    await expectRejection(openWorld(path), 'NEWER_FORMAT', 'format 3');
  });

  test('an unwritable directory is refused', async () => {
    const path = await savedRow();
    const locked = join(dirname(path), 'locked');
    mkdirSync(locked, 0o555);
    chmodSync(dirname(path), 0o755);
    // Root may write anywhere, so the script gives that up once it has loaded its packages.
    const body = `await (await openWorld(path)).close(); if (process.getuid() === 0) process.setuid(65534);
      await assert.rejects(openWorld(${JSON.stringify(locked)}), { code: 'STORAGE_FAILED', message: /EACCES/ });`;
    expect(runScript(path, body)).toMatchObject({ status: 0, stderr: '' });
  });

  test.each(['lmdb', 'koffi'])('without %s, a world in memory works and openWorld says what to install', (missing) => {
    const wanted: string = JSON.parse(readFileSync('package.json', 'utf8')).optionalDependencies[missing];
    const advice = `npm install ${missing}@${wanted.replace(/^\^(\d+).*/, '$1')}. `;
    const hook = `export const resolve = (name, context, next) => next(name === '${missing}' ? 'absent' : name, context);`;
    const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
    const register = `import { register } from 'node:module'; register(${JSON.stringify(asModule(hook))});`;
    const body = `new (await import('hinterland')).World();
      await assert.rejects(openWorld(path), { code: 'MISSING_DEPENDENCY', message: /${advice}/ });`;
    expect(runScript(temporaryDirectory(), body, { flags: ['--import', asModule(register)] })).toMatchObject({
      status: 0,
      stderr: '',
    });
  });

  test('bad options and a conflicting cellSize are refused, and leave the world free', async () => {
    const path = await savedRow();
    const bad = [
      { cellSize: 32 },
      { memoryBudget: -1 },
      { checkpointInterval: NaN },
      { onError: 1 },
      { readonly: true },
      { create: 0 },
    ];
    for (const options of bad)
      await expectRejection(openWorld(path, untyped(options)), 'INVALID_OPTION', Object.keys(options)[0]);
    await expectRejection(openWorld(untyped(undefined)), 'INVALID_OPTION');
    expect((await open(path, { cellSize: undefined })).cellSize).toBe(16);
  });

  test('removals never make a sound file look truncated', async () => {
    const path = temporaryDirectory();
    for (let round = 1; round <= 12; round++) {
      const world = await open(path);
      const x = Array.from({ length: round * 150 }, (_, n) => n * FAR);
      if (round % 2 === 1) world.table('unit', UNIT).spawnMany({ x, y: 0 });
      else world.clear();
      await world.close();
    }
    expect((await open(path)).size).toBe(0);
  });
});

describe('a flipped byte', () => {
  test.each([
    ['an entity', Buffer.from('unit 7;', 'utf16le'), 0],
    ['the key of its record', Buffer.from('pages/14,0/0'), 11],
  ])('in %s names its cells, and leaves the rest readable and writable', async (_, needle, offset) => {
    const path = await savedRow();
    flip(path, needle, offset);
    const world = await open(path);
    const units = world.table('unit', UNIT);
    const reads = [
      () => units.get(8),
      () => everything(world),
      () => units.spawn({ x: 7 * FAR, y: 0 }),
      () => world.validate(),
    ];
    for (const read of reads) expectError(read, 'CORRUPT', 'cells (56, 0) to (59, 3)');
    expect(world.size).toBe(20);
    units.set(7, 'hp', 99);
    await world.checkpoint();
    expect([7, 9].map((id) => units.get(id, 'hp'))).toEqual([99, 8]);
  });

  test.each([
    ['block', 9],
    ['key', 4],
  ])('in the %s of the id directory is never taken for a dead id, and stops no checkpoint', async (_, offset) => {
    const path = await savedRow();
    flip(path, Buffer.from('ids/0'), offset);
    const world = await open(path);
    const id = world.table('unit', UNIT).spawn({ x: 0, y: 9 * FAR });
    await world.checkpoint();
    expectError(() => world.has(5), 'CORRUPT', 'ids 0 to 399');
    expectError(() => world.validate(), 'CORRUPT');
    expect(world.has(id)).toBe(true);
    expect(everything(world)).toHaveLength(21);
  });

  test('in the atlas is never taken for empty land', async () => {
    const path = await savedRow();
    flip(path, Buffer.from('atlas/1/3,0'), 10);
    const world = await open(path);
    expectError(
      () =>
        world
          .query()
          .circle(7 * FAR, 0, 1)
          .count(),
      'CORRUPT',
      'cells (48, 0) to (63, 15)',
    );
    expect(world.query().circle(0, 0, 1).count()).toBe(1);
  });

  test.each([Buffer.from('a sword'), Buffer.from('account', 'utf16le')])('in meta is noticed: %#', async (needle) => {
    const path = temporaryDirectory();
    const world = await open(path);
    world.meta.set('account', 'a sword');
    await world.close();
    flip(path, needle);
    const reopened = await open(path);
    expectError(() => reopened.meta.get('account'), 'CORRUPT', 'account');
    expectError(() => reopened.validate(), 'CORRUPT');
  });

  test("in lmdb's own pages is an error or harmless, and never a crash or an older world", async () => {
    const path = await savedRow(100);
    const sound = readFileSync(fileOf(path));
    const pageSize = sound.readUInt32LE(48);
    const inMetaPages = times(40, (word) => [word * 4, pageSize + word * 4]);
    const inHeaders = times(sound.length / pageSize, (page) =>
      [0, 12, 18, 20, 23, 25].map((at) => page * pageSize + at),
    );
    let refusals = 0;
    for (const offset of [inMetaPages, inHeaders].flat(2)) {
      writeFileSync(fileOf(path), sound.with(offset, ~sound[offset]));
      const visit = async () => {
        const world = await openWorld(path);
        try {
          expect(everything(world)).toHaveLength(100);
          world.move(1, 1, 1);
          await world.checkpoint();
        } finally {
          await world.close({ save: false });
        }
      };
      await visit().catch((error) => {
        if (!(error instanceof HinterlandError)) throw error;
        refusals++;
      });
    }
    expect(refusals).toBeGreaterThan(50);
  });

  test('in the head refuses the world', async () => {
    const path = await savedRow();
    flip(path, Buffer.from('"cellSize":16'), 12);
    await expectRejection(openWorld(path), 'CORRUPT', 'head');
  });
});

describe('a full disk', () => {
  /** A limit on the size of files stands in for the disk. `big` does not fit under it. */
  const runWithLimit = (path: string, options: string, body: string) => {
    const setUp = `const errors = []; const world = await openWorld(path, ${options}); const units = world.table('unit', UNIT);
      const big = units.spawn({ x: 0, y: 0, name: 'x'.repeat(2e6) }); world.despawn(1);`;
    return runScript(path, setUp + body, { shell: 'ulimit -f 2000; exec "$@"' });
  };

  test('fails the checkpoint, the next write and close, and keeps everything until there is room', async () => {
    const path = await savedRow();
    const body = `const failure = { code: 'STORAGE_FAILED' };
      await assert.rejects(world.checkpoint(), failure);
      assert.throws(() => world.tick(), failure);
      assert.equal(units.get(big, 'name').length, 2e6);
      await assert.rejects(world.close(), failure);
      assert.throws(() => world.despawn(2), failure);
      units.set(big, 'name', 'small');
      await world.close();`;
    expect(runWithLimit(path, '{ memoryBudget: 0 }', body).status).toBe(0);
    const world = await open(path);
    world.validate();
    expect([world.has(1), world.has(2), world.table('unit', UNIT).get(21, 'name')]).toEqual([false, true, 'small']);
  });

  test('is told to onError, and tried again with no further write', async () => {
    const path = await savedRow();
    const body = `const pause = () => new Promise((resume) => setTimeout(resume, 10));
      while (errors.length < 2) await pause();
      assert.equal(errors[0].code, 'STORAGE_FAILED');
      world.tick();
      process.exit();`;
    expect(runWithLimit(path, '{ checkpointInterval: 1, onError: (error) => errors.push(error) }', body).status).toBe(
      0,
    );
    expect(everything(await open(path))).toHaveLength(20);
  });

  test('at a natural exit fails the process, and does not hang it', async () => {
    const { status, stderr } = runWithLimit(await savedRow(), '{}', '');
    expect([status, stderr.includes('STORAGE_FAILED')]).toEqual([1, true]);
  });
});

test('every use after close throws CLOSED, but for closing again', async () => {
  const world = await open(await savedRow());
  const units = world.table('unit', UNIT);
  const cursor = world.query();
  for (let run = 0; run < 2; run++) cursor.circle(0, 0, 1).count();
  const observer = world.observe({ x: 0, y: 0, radius: 5 });
  const closing = world.close();
  expectError(() => world.despawn(1), 'CLOSED');
  await closing;
  const uses = [
    () => world.size,
    () => world.spaces,
    () => world.tables,
    () => world.ticks,
    () => world.query(),
    () => world.changes(),
    () => world.observe({ x: 0, y: 0, radius: 5 }),
    () => world.encode([]),
    () => world.emit({ to: observer }, 'bye'),
    () => world.transaction(() => {}),
    () => world.hash(),
    () => units.size,
    () => units.get(1),
    () => [...units],
    () => units.spawn({ x: 0, y: 0 }),
    () => world.commands.spawn(units, { x: 0, y: 0 }),
    () => world.table('unit', UNIT),
    () => cursor.circle(0, 0, 1),
    () => observer.poll(),
    () => world.meta.get('a'),
    () => world.tick(),
    () => world.stats(),
    () => world.validate(),
  ];
  for (const use of uses) expectError(use, 'CLOSED');
  await expectRejection(world.checkpoint(), 'CLOSED');
  await expectRejection(world.backup(temporaryDirectory()), 'CLOSED');
  await world.close();
});
