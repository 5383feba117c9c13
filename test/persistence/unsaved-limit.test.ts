import { expect, test } from 'vitest';
import { FAR, open, runScript, savedRow } from './support.js';

/** A limit on the size of files stands in for a full disk. */
const FULL_DISK = { shell: 'ulimit -f 400; exec "$@"', flags: ['--expose-gc'] };
const OPEN = `const world = await openWorld(path, { maxBytes: 2 ** 24, checkpointInterval: Infinity, onError() {} });
  const [units] = world.tables; const failure = { code: 'STORAGE_FAILED' };`;

test.each([
  `units.spawn({ x: rounds * ${FAR}, y: ${FAR}, name: 'x'.repeat(2 ** 19) })`,
  "world.meta.set('key' + rounds, 'x'.repeat(2 ** 20))",
])('writes are refused once half of maxBytes is unsaved: %s', async (write) => {
  const body = `${OPEN} let rounds = 0;
    for (; rounds < 8; rounds++) { ${write}; await assert.rejects(world.checkpoint(), failure); }
    const writes = [() => ${write}, () => world.commands.despawn(1), () => world.move(1, 1, 1), () => world.tick()];
    for (const write of [...writes, ...writes]) assert.throws(write, { ...failure, message: /maxBytes/ });
    await assert.rejects(world.close(), failure);
    assert.throws(writes[0], failure);
    assert.equal(units.get(20, 'hp'), 19);
    await world.close({ save: false });`;
  const { status, stderr } = runScript(await savedRow(), body, FULL_DISK);
  expect(status, stderr).toBe(0);
});

test('writes are accepted again once a checkpoint succeeds', async () => {
  const path = await savedRow();
  // Checkpoints fail for as long as the file seems to have been deleted.
  const body = `${OPEN} const fs = (await import('node:fs')).default;
    const { fstatSync } = fs; const { syncBuiltinESMExports } = await import('node:module');
    fs.fstatSync = (descriptor) => ({ ...fstatSync(descriptor), nlink: 0 }); syncBuiltinESMExports();
    world.meta.set('big', 'x'.repeat(9e6));
    await assert.rejects(world.checkpoint(), failure);
    assert.throws(() => world.despawn(1), failure);
    fs.fstatSync = fstatSync; syncBuiltinESMExports();
    await world.checkpoint();
    world.despawn(1);`;
  const { status, stderr } = runScript(path, body);
  expect(status, stderr).toBe(0);
  const world = await open(path);
  expect([world.size, world.meta.get<string>('big')?.length]).toEqual([19, 9e6]);
});

test('failed checkpoints keep only the latest value of each record in memory', async () => {
  const body = `${OPEN} const before = process.memoryUsage().arrayBuffers;
    for (let round = 0; round < 60; round++) {
      for (let key = 0; key < 20; key++) world.meta.set('hot' + key, 'x'.repeat(50_000));
      world.meta.set('cold' + round, 'x'.repeat(2000));
      await assert.rejects(world.checkpoint(), failure);
    }
    for (let pass = 0; pass < 3; pass++) { await new Promise(setImmediate); gc(); }
    console.log(process.memoryUsage().arrayBuffers - before); await world.close({ save: false });`;
  const { status, stdout, stderr } = runScript(await savedRow(), body, FULL_DISK);
  expect(status, stderr).toBe(0);
  expect(Number(stdout)).toBeLessThan(2 ** 24);
});
