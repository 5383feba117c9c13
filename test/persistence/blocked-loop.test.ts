import { expect, test } from 'vitest';
import { open, runScript, savedRow } from './support.js';

/** Each step takes 50 ms on a clock that the script controls. */
const setUp = (options = '{}') => `let now = 0; performance.now = () => now;
  const world = await openWorld(path, ${options});
  function step(n) { world.meta.set('step', n); world.tables[0].set(1, 'hp', n); now += 50; world.tick(); }`;

async function savedStep(path: string) {
  const world = await open(path);
  world.validate();
  expect(world.tables[0].get(1, 'hp')).toBe(world.meta.get('step') ?? 0);
  return world.meta.get('step');
}

test.each(['await null', ''])('tick saves once a second in a loop that blocks the event loop: %s', async (pause) => {
  const path = await savedRow();
  const body = `${setUp()} for (let n = 1; n <= 80; n++) { step(n); ${pause} } process.exit();`;
  expect(runScript(path, body)).toMatchObject({ status: 0, stderr: '' });
  expect(await savedStep(path)).toBe(61);
});

test.each([
  ['is queued', 'await null; await null;', ''],
  ['has started', 'await null; await null; await new Promise(setImmediate);', ''],
  ['is queued, and runs afterwards', 'await null; await null;', 'await earlier;'],
  ['has started, and settles afterwards', 'await null; await null; await new Promise(setImmediate);', 'await earlier;'],
])('tick saves while an earlier commit %s', async (_, before, after) => {
  const path = await savedRow();
  const body = `${setUp('{ memoryBudget: 0 }')}
    for (let round = 0; round < 2; round++) {
      await new Promise(setImmediate);
      world.move(2 + round, 5, 5); world.meta.set('step', 0); world.meta.set('early', 'x'.repeat(1e6));
      const earlier = world.checkpoint(); ${before}
      for (let n = 1; n <= 41; n++) step(n);
      ${after}
      ${after && "assert.equal(world.meta.get('step'), 41);"}
    }
    process.kill(process.pid, 'SIGKILL');`;
  expect(runScript(path, body)).toMatchObject({ signal: 'SIGKILL', stderr: '' });
  const world = await open(path, { readOnly: true });
  expect([world.meta.get('step'), world.meta.get<string>('early')?.length]).toEqual([41, 1e6]);
  expect(world.query().circle(5, 5, 1).toArray()).toEqual([2, 3]);
  world.validate();
});

test.each([
  ['the event loop turns', '{ checkpointInterval: 600_000 }', 'now += 600_000; await new Promise(setImmediate);'],
  ['the interval is Infinity', '{ checkpointInterval: Infinity }', ''],
])('tick does not save when %s', async (_, options, pause) => {
  const path = await savedRow();
  const body = `${setUp(options)} for (let n = 1; n <= 80; n++) { step(n); ${pause} } process.exit();`;
  expect(runScript(path, body).status).toBe(0);
  expect(await savedStep(path)).toBeUndefined();
});

test.each(['', '.finally(() => process.exit())'])('an exception in a trade saves none of it: %s', async (ending) => {
  const path = await savedRow();
  runScript(
    path,
    `${setUp()} (async () => {
      for (let n = 1; n <= 21; n++) { await null; step(n); }
      world.meta.set('step', 22); now += 5000; throw new Error('halfway');
    })()${ending};`,
  );
  expect(await savedStep(path)).toBe(21);
});

test('tick reports a checkpoint that fails, and saves once it fits', async () => {
  const path = await savedRow();
  const body = `${setUp()} world.meta.set('big', 'x'.repeat(3e6));
    for (let n = 1; n <= 20; n++) step(n);
    assert.throws(() => step(21), { code: 'STORAGE_FAILED' });
    world.meta.delete('big');
    for (let n = 22; n <= 50; n++) step(n);
    process.exit();`;
  expect(runScript(path, body, { shell: 'ulimit -f 2000; exec "$@"' }).status).toBe(0);
  expect(await savedStep(path)).toBe(41);
});
