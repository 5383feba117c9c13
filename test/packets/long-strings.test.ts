import { expect, test } from 'vitest';
import { runScript } from '../persistence/support.js';
import { createTown } from './mirror.js';

test.each([4095, 4096, 4097, 70_000])('a string of %i code units arrives exactly', (length) => {
  const { npcs, client } = createTown(1);
  const name = Array.from({ length }, (_, index) => String.fromCharCode(index * 31)).join('');
  npcs.set(1, 'name', name);
  client.sync();
  expect(client.replica.get(1)?.name === name).toBe(true);
});

test('a string of 10M characters takes a small multiple of its size, on the server and in a replica', () => {
  const { stdout, stderr } = runScript(
    '',
    `const [{ World }, { Replica }] = await Promise.all([import('hinterland'), import('hinterland/replica')]);
    const world = new World();
    world.table('unit', { ...UNIT, replicate: ['name'] }).spawn({ x: 0, y: 0, name: 'a'.repeat(1e7) });
    const peak = () => process.resourceUsage().maxRSS / 1024;
    const start = peak();
    const packet = world.observe({ x: 0, y: 0, radius: 1 }).encode();
    const encoded = peak();
    const replica = new Replica();
    replica.apply(packet);
    assert.equal(replica.get(1).name.length, 1e7);
    console.log(Math.max(encoded - start, peak() - encoded));`,
  );
  expect(stderr).toBe('');
  expect(Number.parseFloat(stdout)).toBeLessThan(80);
});
