import { spawnSync } from 'node:child_process';
import { World } from 'hinterland';
import { startWorkers } from 'hinterland/workers';
import { expect, test } from 'vitest';
import { open, temporaryDirectory } from './persistence/support.js';

const CLOSED = expect.objectContaining({ code: 'CLOSED' });

function runProgram(source: string, shellPrefix = ''): string {
  const command = `${shellPrefix}exec "$0" --input-type=module --eval "$1"`;
  const program = `import { World } from 'hinterland'; ${source}`;
  const { stdout, stderr } = spawnSync('sh', ['-c', command, process.execPath, program], {
    encoding: 'utf8',
    timeout: 60_000,
  });
  return stdout.trim() || stderr;
}

test('every use of a disposed world throws CLOSED', async () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle', fields: { name: 'string' } });
  const [id] = units.spawnMany({ x: [0, 1, 2], y: 0, name: 'a' });
  const snapshot = world.snapshot();
  const observer = world.observe({ follow: id, radius: 5 });
  observer.poll();
  world.meta.set('key', 1);
  world.move(id, 1, 1);
  const cursor = world.query().circle(0, 0, 9);
  cursor.moveNext();
  world.dispose();
  world.dispose();

  const uses = [
    () => world.size,
    () => world.nextId,
    () => world.has(id),
    () => world.move(id, 0, 0),
    () => world.moveMany([id], [0], [0]),
    () => world.despawn(id),
    () => world.clear(),
    () => world.tick(),
    () => world.table('other', { shape: 'box' }),
    () => world.table('unit', units.schema),
    () => world.tables,
    () => world.query(),
    () => world.observe({ x: 0, y: 0, radius: 1 }),
    () => world.changes(),
    () => world.snapshot(),
    () => world.restore(snapshot),
    () => world.hash(),
    () => world.stats(),
    () => world.validate(),
    () => world.meta.get('key'),
    () => world.meta.set('key', 2),
    () => world.meta.entries(),
    () => world.commands.spawn(units, { x: 0, y: 0 }),
    () => world.commands.despawn(id),
    () => world.query().nearest(0, 0).toArray(),
    () => units.size,
    () => units.get(id),
    () => units.spawn({ x: 0, y: 0 }),
    () => units.update(['x'], () => {}),
    () => units.clear(),
    () => [...units],
    () => cursor.moveNext(),
    () => cursor.box(0, 0, 1, 1).count(),
    () => observer.poll(),
  ];
  for (const use of uses) expect(use, String(use)).toThrow(CLOSED);
  await expect(world.share(() => {})).rejects.toThrow(CLOSED);
  await expect(startWorkers(world)).rejects.toThrow(CLOSED);
  observer.dispose();
});

test('dispose is refused during an update or a share, and stops the workers otherwise', async () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  units.spawn({ x: 0, y: 0 });
  const workers = await startWorkers(world, { threads: 1 });
  const LOCKED = expect.objectContaining({ code: 'WRITE_LOCKED' });
  expect(() => units.update(['x'], () => world.dispose())).toThrow(LOCKED);
  await expect(world.share(() => world.dispose())).rejects.toThrow(LOCKED);
  expect(world.size).toBe(1);

  world.dispose();
  expect(() => workers.observe({ x: 0, y: 0, radius: 1 })).toThrow(CLOSED);
  await workers.close();
});

test('a persistent world is closed, not disposed of', async () => {
  const world = await open(temporaryDirectory());
  expect(() => world.dispose()).toThrow(expect.objectContaining({ code: 'UNSUPPORTED' }));
  expect(world.size).toBe(0);
});

test('worlds that are disposed of in turn give their memory back, even if the program keeps them', () => {
  const peakMiB = runProgram(`
    const x = Float64Array.from({ length: 300_000 }, (_, i) => (i * 7919) % 14_000);
    const y = x.map((_, i) => (i * 104_729) % 14_001);
    const kept = [];
    let peak = 0;
    for (let i = 0; i < 40; i++) {
      const world = new World();
      const units = world.table('unit', { shape: 'circle' });
      units.spawnMany({ x, y });
      units.update(['x'], () => {});
      const cursor = world.query();
      cursor.circle(0, 0, 900).fill(new Float64Array(999));
      const observer = world.observe({ x: 0, y: 0, radius: 500 });
      observer.poll(() => {});
      kept.push(world, units, cursor, observer);
      peak = Math.max(peak, process.memoryUsage.rss());
      world.dispose();
    }
    console.log(peak / 2 ** 20);`);
  expect(Number(peakMiB), peakMiB).toBeLessThan(300);
});

// Node 22 refuses the world at once. Node 20 reserves fewer addresses, so the world fails to grow.
test.skipIf(process.platform !== 'linux')('a limit on addresses is named as the cause', () => {
  const message = runProgram(
    `try {
      const crates = new World().table('crate', { shape: 'circle', fields: { content: 'bytes' } });
      const content = new Uint8Array(2 ** 26);
      for (let count = 0; count < 40; count++) crates.spawn({ x: 0, y: 0, content });
    } catch (error) {
      console.log(error.code, error.message);
    }`,
    'ulimit -v 2000000; ',
  );
  expect(message).toMatch(/^OUT_OF_MEMORY .*ulimit -v/);
});
