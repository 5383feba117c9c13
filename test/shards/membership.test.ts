import { cpSync } from 'node:fs';
import { World } from 'hinterland';
import { joinRealm } from 'hinterland/shards';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../persistence/support.js';
import { refuses, saved, TestRealm, UNIT } from './support.js';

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
