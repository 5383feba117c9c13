import { expect, test } from 'vitest';
import { open, temporaryDirectory } from '../persistence/support.js';
import { TestRealm } from './support.js';

const openRoomy = (path: string) => open(path, { cellSize: 64, memoryBudget: 2 ** 28 });

test('a hand-off among many that advance saves little, and a crash goes back to its instant', async () => {
  const realm = new TestRealm();
  const path = temporaryDirectory();
  const world = await openRoomy(path);
  const departed: unknown[] = [];
  const contentsOf = ({ units }: typeof west) => [...units].sort((a, b) => a - b).map((id) => units.get(id));
  const onDepart = () => departed.push(...contentsOf(west));
  const { west, east } = await realm.pair({ onDepart, saveEvery: 1 }, [world]);
  for (let at = 0; at < 3000; at++) west.units.spawn({ x: -100 - at, y: at % 50, vx: 0.1, name: `number ${at}` });
  const walker = west.units.spawn({ x: -5.5, y: 0, vx: 1, name: 'walker' });
  await world.checkpoint();
  for (let tick = 0; tick < 6; tick++) {
    west.units.advance({ x: 'vx' }, 1);
    west.units.set(1 + tick, 'hp', tick + 1);
    await realm.tick();
  }
  await realm.until(() => east.shard.owns(walker));
  expect(world.stats().lastCheckpoint?.bytes).toBeLessThan(5000);

  realm.stopTicking(world);
  await world.close({ save: false });
  const again = await realm.join('west', {}, await openRoomy(path));
  await realm.until(() => again.world.has(walker) && again.shard.stats().backlog === 0);
  expect(contentsOf(again)).toEqual(departed);
  expect([again.shard.owns(walker), east.shard.owns(walker)]).toEqual([false, true]);
  expect(again.units.spawn({ x: -9, y: 0, name: 'newcomer' })).toBeGreaterThan(walker);
});
