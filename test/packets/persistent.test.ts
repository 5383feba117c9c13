import type { Observer, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { FAR, open, temporaryDirectory } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { Client } from './mirror.js';

const FIELDS = { mana: 'u8', hp: 'u16', name: 'string' } as const;
const REPLICATED = [['hp', 'name'], ['mana', 'hp'], [], ['name', 'category', 'mana']] as const;
const schema = (version: number) =>
  ({ shape: 'circle', fields: FIELDS, replicate: REPLICATED[version % REPLICATED.length] }) as const;

test('an entity that was on disk while its table was upgraded reaches the replica with its new fields', async () => {
  const world = await open(temporaryDirectory());
  const id = world.table('unit', schema(0)).spawn({ x: 0, y: 0, hp: 5, name: 'Ada' });
  const client = new Client(world, world.observe({ follow: id, radius: 10 }));
  client.sync();
  world.move(id, FAR * 10, 0);
  await world.checkpoint();
  expect(world.stats().coldCells).toBe(1);

  world.table('unit', schema(1)).set(id, 'mana', 77);
  client.sync();
  expect(client.replica.get(id)).toEqual({ id, x: FAR * 10, y: 0, radius: 0, mana: 77, hp: 5 });
  expect(client.events).toEqual({ left: [id], entered: [id], changed: [] });
});

test.each([1, 2, 3])('replicas stay right through evictions, upgrades and refreshes: seed %i', async (seed) => {
  const random = new Random(seed);
  const path = temporaryDirectory();
  const writer = await open(path);
  const place = () => ({ x: random.integer(0, 12) * FAR + random.between(0, 20), y: random.between(0, 20) });
  let units = writer.table('unit', schema(0));
  const ids = times(60, () => units.spawn(place()));
  await writer.checkpoint();
  const reader = await open(path, { readOnly: true });
  const watch = (world: World, index: number): Observer =>
    world.observe({ follow: ids[index], radius: 10, leaveRadius: 15, always: [ids[index + 10]], maxEnters: 3 });
  const clients = [writer, reader].flatMap((world) => times(3, (index) => new Client(world, watch(world, index))));

  for (let step = 1; step <= 60; step++) {
    for (let write = 0; write < 10; write++) {
      const change = random.pick([place(), { hp: step }, { mana: step }, { name: `unit ${step}` }]);
      units.set(random.pick(ids), change);
    }
    await writer.checkpoint();
    if (step % 4 === 0) units = writer.table('unit', schema(step / 4));
    if (step % 3 === 0) reader.refresh();
    for (let sent = 0; sent < 3; sent++) random.pick(clients).sync();
  }
  expect(clients.every(({ replica }) => replica.size > 0)).toBe(true);
});

test('a group gets a field once an upgrade has taken it from the owner alone', async () => {
  const world = await open(temporaryDirectory());
  const declare = (to: 'owner' | 'group') =>
    world.table('unit', { shape: 'circle', fields: { mana: 'u16' }, replicate: { mana: to } });
  const friend = declare('owner').spawn({ x: 0, y: 0, mana: 50 });
  const observer = world.observe({ x: 0, y: 0, radius: 10, group: [friend] });
  const replica = new Replica();
  const manas = (['owner', 'owner', 'group', 'owner'] as const).map((to) => {
    declare(to);
    replica.apply(observer.encode());
    return replica.get(friend)?.mana;
  });
  expect(manas).toEqual([undefined, undefined, 50, undefined]);
});
