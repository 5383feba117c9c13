import { cpSync } from 'node:fs';
import { World } from 'hinterland';
import { joinRealm } from 'hinterland/shards';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../persistence/support.js';
import { expectError } from '../support/refusals.js';
import { EAST, refuses, saved, skipTime, TestRealm, UNIT } from './support.js';

test('a world that does not fit the realm is refused', async () => {
  const realm = new TestRealm();
  const { world, shard } = await realm.join('west');
  const [withTable, withEntity] = [new World({ cellSize: 64 }), new World({ cellSize: 64 })];
  withTable.table('more', { shape: 'box' });
  withEntity.table('unit', UNIT).spawn({ x: 0, y: 0 });
  await refuses(realm.join('east', {}, new World({ cellSize: 32 })), 'REALM_MISMATCH');
  await refuses(realm.join('east', {}, withTable), 'SCHEMA_MISMATCH');
  await refuses(realm.join('east', { version: 2 }, withTable), 'SCHEMA_MISMATCH');
  await refuses(realm.join('east', {}, withEntity), 'REALM_MISMATCH');
  await refuses(realm.join('west'), 'NAME_IN_USE');
  await refuses(realm.join('again', {}, world), 'INVALID_OPTION');
  await refuses(realm.join('east', { border: -1 }), 'INVALID_OPTION');
  await refuses(joinRealm(new World(), { realm: 'test', name: 'east' }), 'INVALID_OPTION');
  await shard.leave();
  await refuses(realm.join('east', { timeout: 50 }), 'REALM_UNAVAILABLE');
  await refuses(realm.join('renamed', {}, world), 'REALM_MISMATCH');
  world.table('more', { shape: 'box' });
  await realm.join('west', { version: 2 }, world);
  await refuses(realm.join('east'), 'SCHEMA_MISMATCH');
  await realm.join('east', { version: 2 }, withTable);
  expect(world.meta.entries()).toEqual([]);
});

test('a backup from before a hand-off is refused, and so is a copy of a running shard', async () => {
  const realm = new TestRealm();
  const [path, backup, copy] = [temporaryDirectory(), temporaryDirectory(), temporaryDirectory()];
  const world = await saved(path);
  const { west, east } = await realm.pair({}, [world, await saved()]);
  const id = west.units.spawn({ x: -500, y: 0 });
  await world.backup(backup);
  world.move(id, 500, 0);
  await realm.until(() => east.shard.owns(id) && west.shard.stats().backlog === 0);
  await world.checkpoint();
  cpSync(path, copy, { recursive: true });
  await refuses(realm.join('west', {}, await saved(copy)), 'NAME_IN_USE');
  realm.stopTicking(world);
  await world.close({ save: false });
  await refuses(realm.join('west', {}, await saved(backup)), 'STALE_SHARD');
  const again = await realm.join('west', {}, await saved(path));
  expect([again.world.size, again.shard.ownerAt(-1, 0)]).toEqual([0, 'west']);
});

test('a neighbour still refuses an old backup after it has restarted and the broker has lost its data', async () => {
  const realm = new TestRealm();
  const [eastPath, backup] = [temporaryDirectory(), temporaryDirectory()];
  const [westWorld, eastWorld] = [await saved(), await saved(eastPath)];
  const { west } = await realm.pair({}, [westWorld, eastWorld]);
  await realm.tick(20);
  await Promise.all([westWorld.backup(backup), eastWorld.checkpoint()]);
  // East sees this id, which the backup would issue again.
  const id = west.units.spawn({ x: -5, y: 0 });
  await realm.until(() => eastWorld.has(id));
  skipTime(11_000);
  for (const end = Date.now() + 1500; Date.now() < end; ) await realm.tick();
  await eastWorld.checkpoint();
  await Promise.all([westWorld, eastWorld].map((world) => world.close({ save: false })));

  const restarted = new TestRealm();
  await restarted.join('east', {}, await saved(eastPath));
  await refuses(restarted.join('west', {}, await saved(backup)), 'STALE_SHARD');
});

test('a shard that has left refuses its calls, and its world goes on', async () => {
  const { world, units, shard } = await new TestRealm().join('west');
  const id = units.spawn({ x: 0, y: 0 });
  await shard.leave();
  expectError(() => shard.send(id, 'hello'), 'CLOSED');
  expectError(() => shard.observe('ann', { follow: id, radius: 5 }), 'CLOSED');
  await refuses(shard.claim(EAST), 'CLOSED');
  world.tick();
  expect(world.has(id)).toBe(true);
});
