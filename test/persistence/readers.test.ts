// A reader sees one checkpoint or gets a clear refusal, and never makes the writer fail.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectError } from '../support/refusals.js';
import { expectRejection, fileOf, open, runScript, savedRow, temporaryDirectory } from './support.js';

const COUNT = 50;
const tableOf = (path: string) => `${fileOf(path)}-lock`;

/** The values of `hp` that occur. Each checkpoint of `rewrite` has only one. */
function valuesIn(world: PersistentWorld) {
  const units = world.tables[0];
  return [...new Set([...units].map((id) => units.get(id, 'hp')))];
}

async function rewrite(world: PersistentWorld, ...values: number[]) {
  const units = world.tables[0];
  for (const hp of values) {
    for (const id of [...units]) units.set(id, 'hp', hp);
    await world.checkpoint();
  }
}

/** A closed world in which every `hp` is 0, and that other users can reach. */
async function savedZeros() {
  const path = await savedRow(COUNT);
  const world = await open(path);
  await rewrite(world, 0);
  await world.close();
  chmodSync(dirname(path), 0o755);
  return path;
}

/** Starts a process that evaluates one expression at a time, and answers with its value or its error. */
function startProcess(path: string, launcher: string[] = []) {
  const source = `import { readdirSync } from 'node:fs';
    import { createInterface } from 'node:readline';
    import { openWorld } from 'hinterland/lmdb';
    import 'lmdb';
    import 'koffi';
    const path = ${JSON.stringify(path)};
    ${valuesIn}
    ${rewrite}
    let world;
    const open = async (readOnly) => void (world = await openWorld(path, { readOnly, memoryBudget: 0 }));
    for await (const line of createInterface(process.stdin)) {
      const answer = await (async () => eval(line))().catch(({ code, message }) => ({ code, message }));
      console.log(JSON.stringify(answer ?? null));
    }`;
  const [command, ...args] = [...launcher, process.execPath, '--input-type=module', '-e', source];
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(child, 'exit');
  onTestFinished(async () => {
    child.stdin.end();
    await ended;
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async (expression: string) => {
    child.stdin.write(`${expression}\n`);
    return JSON.parse((await answers.next()).value);
  };
}

const refusal = (code: string, mention: string) => ({ code, message: expect.stringContaining(mention) });

describe.skipIf(process.platform === 'win32')('without write permission', () => {
  /** Root may write anywhere, so the process gives that up. */
  async function startUnprivileged(path: string) {
    const ask = startProcess(path);
    await ask('process.getuid() === 0 && process.setuid(65534)');
    return ask;
  }

  test.each(['before', 'after'])('a reader is refused once a writer that opened %s it saves', async (order) => {
    const path = await savedZeros();
    const ask = await startUnprivileged(path);
    const early = order === 'before' ? await open(path) : undefined;
    chmodSync(tableOf(path), 0o444);
    expect(await ask('open(true)')).toBeNull();
    chmodSync(tableOf(path), 0o644);
    expect(await ask('valuesIn(world)')).toEqual([0]);

    await rewrite(early ?? (await open(path)), 1, 2, 3);
    for (const read of ['valuesIn(world)', 'world.meta.get("a")', 'world.validate()'])
      expect(await ask(read)).toEqual(refusal('STORAGE_FAILED', `write permission on ${tableOf(path)}`));
    expect(await ask('world.refresh(), valuesIn(world)')).toEqual([3]);
  });

  test('a backup opens, and opening it again and again takes no more descriptors', async () => {
    const path = temporaryDirectory();
    await (await open(await savedZeros())).backup(path);
    chmodSync(dirname(path), 0o755);
    chmodSync(fileOf(path), 0o444);
    chmodSync(path, 0o555);
    onTestFinished(() => chmodSync(path, 0o755));
    const ask = await startUnprivileged(path);
    expect(await ask('open(true).then(() => (world.validate(), valuesIn(world)))')).toEqual([0]);
    const reopen = () => ask('world.close().then(() => open(true)).then(() => readdirSync("/dev/fd").length)');
    expect(await reopen()).toBe(await reopen());
    expect(readdirSync(path)).toEqual(['world.mdb']);
  });

  test('on world.mdb alone, readers keep their checkpoints', async () => {
    const path = await savedZeros();
    chmodSync(tableOf(path), 0o666);
    chmodSync(fileOf(path), 0o444);
    const ask = await startUnprivileged(path);
    await ask('open(true).then(() => openWorld(path, { readOnly: true })).then((second) => second.close())');
    chmodSync(fileOf(path), 0o644);
    await rewrite(await open(path), 1, 2, 3, 4);
    expect(await ask('valuesIn(world)')).toEqual([0]);
  });

  test("on the table that another user's reader has left, the writer opens", async () => {
    const path = await savedZeros();
    for (const name of ['.', ...readdirSync(path)]) chmodSync(join(path, name), 0o777);
    chmodSync(tableOf(path), 0o444);
    const ask = await startUnprivileged(path);
    expect(await ask('open(false).then(() => rewrite(world, 1)).then(() => valuesIn(world))')).toEqual([1]);
  });
});

const CONTAINER = ['unshare', '--map-root-user', '--pid', '--fork'];

describe.skipIf(spawnSync(CONTAINER[0], [...CONTAINER.slice(1), 'true']).status !== 0)('in PID namespaces', () => {
  test('a reader with the id of the writer is refused, and one with another id works', async () => {
    const path = await savedZeros();
    const [writer, reader] = [startProcess(path, CONTAINER), startProcess(path, CONTAINER)];
    await writer('open(false)');
    expect(await reader('open(true)')).toEqual(refusal('WORLD_IN_USE', 'PID namespace'));
    const outside = await open(path, { readOnly: true });
    expect(await writer('rewrite(world, 1, 2, 3, 4)')).toBeNull();
    expect(valuesIn(outside)).toEqual([0]);
  });

  test('a writer with the id of a reader opens, and the reader is refused from then on', async () => {
    const path = await savedZeros();
    const [writer, reader] = [startProcess(path, CONTAINER), startProcess(path, CONTAINER)];
    await reader('open(true)');
    expect(await writer('open(false).then(() => rewrite(world, 1, 2, 3)).then(() => valuesIn(world))')).toEqual([3]);
    expect(await reader('valuesIn(world)')).toEqual(refusal('STORAGE_FAILED', 'open the world again'));
    expect(await reader('world.close().then(() => open(true))')).toEqual(refusal('WORLD_IN_USE', 'PID namespace'));
  });
});

test('the reader past the limit is refused, while the writer and the other readers go on', async () => {
  const path = await savedRow(1);
  const writer = await open(path);
  const readers = [];
  const options = { readOnly: true, maxBytes: 2 ** 24 };
  while (readers.length < 199) {
    writer.meta.set('turn', readers.length);
    await writer.checkpoint();
    readers.push(await open(path, options));
  }
  await expectRejection(open(path, options), 'WORLD_IN_USE', 'too many readers', 200);
  await rewrite(writer, 1, 2);
  await writer.backup(temporaryDirectory());
  readers.forEach((reader, turn) => {
    expect(reader.meta.get('turn')).toBe(turn);
    reader.refresh();
    reader.validate();
  });
  await readers[0].close();
  expect(valuesIn(await open(path, options))).toEqual([2]);
});

describe('a writer opens after a reader', () => {
  test('on the same thread', async () => {
    const path = await savedZeros();
    const reader = await open(path, { readOnly: true });
    const writer = await open(path);
    await rewrite(writer, 1, 2, 3, 4);
    await writer.close();
    expect(valuesIn(reader)).toEqual([0]);
    reader.refresh();
    expect(valuesIn(reader)).toEqual([4]);
  });

  test('on a worker thread', async () => {
    const path = await savedZeros();
    const source = `const { parentPort, workerData: path } = require('node:worker_threads');
      ${valuesIn}
      import('hinterland/lmdb').then(async ({ openWorld }) => {
        const world = await openWorld(path, { readOnly: true, memoryBudget: 0 });
        parentPort.once('message', () => parentPort.postMessage(valuesIn(world)) ?? world.close());
        parentPort.postMessage('open');
      });`;
    const worker = new Worker(source, { eval: true, workerData: path });
    await once(worker, 'message');
    const writer = await open(path);
    await rewrite(writer, 1, 2, 3, 4);
    worker.postMessage('read');
    expect((await Promise.all([once(worker, 'message'), once(worker, 'exit')]))[0]).toEqual([[0]]);
    await rewrite(writer, 5);
    expect(valuesIn(writer)).toEqual([5]);
  });
});

describe.skipIf(process.platform === 'win32')('when files change under a reader', () => {
  test('it is refused if the table of readers was deleted under the writer', async () => {
    const path = await savedZeros();
    const writer = await open(path);
    rmSync(tableOf(path));
    const ask = startProcess(path);
    await ask('open(true)');
    await rewrite(writer, 1, 2, 3);
    for (const read of ['valuesIn(world)', 'world.refresh()'])
      expect(await ask(read)).toEqual(refusal('STORAGE_FAILED', 'world.mdb-lock was deleted'));
  });

  // Closing any descriptor of the table releases the process's locks on it, so others take that process for dead.
  test('it is refused after its own process has copied the directory', async () => {
    const path = await savedZeros();
    const ask = startProcess(path);
    await ask('open(false)');
    const reader = await open(path, { readOnly: true });
    cpSync(path, temporaryDirectory(), { recursive: true });
    await ask('rewrite(world, 1, 2, 3)');
    expectError(() => valuesIn(reader), 'STORAGE_FAILED', 'open the world again');
  });

  test.runIf(process.platform === 'linux')(
    'a writer whose table was reset says so, and can be backed up',
    async () => {
      const [path, copy] = [await savedZeros(), temporaryDirectory()];
      const writer = await open(path);
      cpSync(path, temporaryDirectory(), { recursive: true });
      expect(runScript(path, 'await (await openWorld(path, { readOnly: true })).close();').status).toBe(0);
      await expectRejection(rewrite(writer, 1), 'STORAGE_FAILED', 'was reset', 'backup()');
      await writer.backup(copy);
      expect(valuesIn(await open(copy))).toEqual([1]);
    },
    15000,
  );

  test.each([[[1]], [[1, 2]]])('a restored world.mdb opens at its last checkpoint: %j', async (values) => {
    const [path, other] = [await savedZeros(), await savedZeros()];
    const world = await open(other);
    await rewrite(world, ...values, 9);
    await world.close();
    const ask = startProcess(path);
    await ask('open(true)');
    renameSync(fileOf(other), fileOf(path));
    const restored = await openWorld(path);
    expect(valuesIn(restored)).toEqual([9]);
    await rewrite(restored, 10);
    restored.validate();
    await restored.close();
    expect(await ask('valuesIn(world)')).toEqual([0]);
    expect(await ask('world.refresh()')).toEqual(refusal('STORAGE_FAILED', 'deleted or replaced'));
  });
});

test('a read that fails for a while is not taken for damage', async () => {
  const path = await savedRow(2000);
  const body = `import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    const world = await openWorld(path, { readOnly: true });
    const { readSync } = fs;
    fs.readSync = () => { throw Object.assign(new Error('i/o error'), { code: 'EIO' }); };
    syncBuiltinESMExports();
    for (const read of [() => world.has(1500), () => world.meta.get('a'), () => world.validate()])
      assert.throws(read, { code: 'STORAGE_FAILED', message: /i.o error/ });
    fs.readSync = readSync;
    syncBuiltinESMExports();
    assert.ok(world.has(1500));
    world.validate();`;
  expect(runScript(path, body)).toMatchObject({ status: 0, stderr: '' });
});
