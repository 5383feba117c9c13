import { type Snapshot, World } from 'hinterland';
import { expect, test } from 'vitest';
import { runScript } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

const sorted = (map: Map<string, number>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

test('snapshots restored in any order give back their own meta, and its hash', () => {
  const random = new Random(1);
  const below = (end: number) => Math.floor(random.fraction() * end);
  const world = new World();
  let expected = new Map<string, number>();
  const saved: { snapshot: Snapshot; entries: Map<string, number> }[] = [];
  for (let round = 0; round < 150; round++) {
    // Runs of neighbouring keys make the tree split and merge its nodes.
    const [first, count, deletes] = [below(4000), below(2) ? below(3000) : below(4), below(5) < 2];
    for (const key of times(count, (n) => `${(first + n) % 4000}`)) {
      if (deletes) expect(world.meta.delete(key)).toBe(expected.delete(key));
      else {
        world.meta.set(key, round);
        expected.set(key, round);
      }
    }
    const slot = Math.min(below(8), saved.length);
    saved[slot] = { snapshot: world.snapshot(saved[slot]?.snapshot), entries: new Map(expected) };
    if (below(2)) {
      const { snapshot, entries } = saved[below(saved.length)];
      world.restore(snapshot);
      expected = new Map(entries);
    }
    const prefix = round % 3 === 0 ? '' : `${below(50)}`;
    expect(world.meta.entries(prefix).join()).toBe(
      sorted(expected)
        .filter(([key]) => key.startsWith(prefix))
        .join(),
    );
    const hash = world.hash();
    if (round % 10 !== 0) continue;
    const rebuilt = new World();
    for (const [key, value] of expected) rebuilt.meta.set(key, value);
    expect(hash).toBe(rebuilt.hash());
  }
});

test('a snapshot holds only the meta that changed, and a dropped one holds nothing', () => {
  const script = `
    const { World } = await import('hinterland');
    const heapUsed = () => (gc(), gc(), process.memoryUsage().heapUsed);
    const world = new World();
    for (let n = 0; n < 20_000; n++) world.meta.set('account/' + n, n);
    const changeAndSave = (_, n) => (world.meta.set('account/' + n, -n), world.snapshot());
    const before = heapUsed();
    const snapshots = Array.from({ length: 100 }, changeAndSave);
    const withSnapshots = heapUsed();
    for (let n = 0; n < 10_000; n++) world.restore(changeAndSave(0, n % 100));
    console.log(JSON.stringify([withSnapshots - before, heapUsed() - withSnapshots, snapshots.length, world.size]));`;
  const { stdout, stderr } = runScript('', script, { flags: ['--expose-gc'] });
  expect(stderr).toBe('');
  const [heldBytes, leakedBytes] = JSON.parse(stdout);
  expect(heldBytes).toBeLessThan(2 ** 20);
  expect(leakedBytes).toBeLessThan(2 ** 20);
});
