import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { Client } from '../packets/mirror.js';
import { everything, open, temporaryDirectory, UNIT } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { expectError, expectRefusal, untyped } from '../support/refusals.js';
import { ITEM, undone } from './support.js';

function setUp(options = {}) {
  const world = new World(options);
  const items = world.table('item', ITEM);
  const hero = world.table('unit', UNIT).spawn({ x: 0, y: 0 });
  const sword = items.spawn({ kind: 'sword', owner: hero, x: 3 });
  return { world, items, hero, sword };
}

test('an entity with no position has only its fields, and every write but a move reaches it', () => {
  const { world, items, hero, sword } = setUp();
  const feed = world.changes({ tables: [items] });
  const chosen = items.spawnMany({ id: [2 ** 52, 77], kind: 'gem' });
  const queued = world.commands.spawn(items, { owner: hero });
  world.tick();
  items.update(['wear'], ({ wear }) => void wear.fill(0.5));
  undone(world, () => items.clear());
  expect(items.get(sword)).toEqual({ id: sword, category: 1, kind: 'sword', owner: hero, x: 3, wear: 0.5 });
  expect([everything(world), world.spaceOf(sword), world.spaces.length]).toEqual([[hero], undefined, 1]);
  expect(items.findAll('owner', hero)).toEqual([sword, queued]);
  expect(new Set(feed.poll().spawned)).toEqual(new Set([sword, queued, ...chosen]));
  world.validate();
});

test('the hash of such entities does not depend on the size of a cell', () => {
  expect(setUp({ cellSize: 1 }).world.hash()).toBe(setUp({ cellSize: 999 }).world.hash());
});

test('whatever needs a position is refused', () => {
  const { world, items, hero, sword } = setUp();
  const space = world.space('cave');
  const calls = [
    () => world.move(sword, 1, 1),
    () => [world.move(hero, 0, 0), world.move(sword, 1, 1)],
    () => world.moveMany([hero, sword], [1, 1], [1, 1]),
    () => world.teleport(sword, { space, x: 0, y: 0 }),
    () => world.park(sword),
    () => world.unpark(sword),
    () => world.commands.move(sword, 1, 1),
    () => world.commands.teleport(sword, { x: 0, y: 0 }),
    () => world.commands.park(sword),
    () => world.commands.spawn(items, {}, { space }),
    () => items.spawn({}, { space }),
    () => items.spawnMany({}, { space }),
    () => items.advance({ x: 'wear' }, 1),
    () => world.observe({ follow: sword, radius: 1 }),
  ];
  for (const call of calls) expectRefusal(world, call, 'NO_PLACE');
  // @ts-expect-error It has no such column.
  expectRefusal(world, () => items.set(sword, 'y', 1), 'UNKNOWN_FIELD');
  expectRefusal(world, () => items.spawnMany({ id: [untyped('a')] }), 'INVALID_ID');
  expectError(() => world.table('other', { shape: 'none', history: 1 }), 'INVALID_SCHEMA');
});

test.for([{}, { maxBytes: 200, rates: [{ beyond: 0, every: 1 }] }])(
  'only a client that lists it gets it: %j',
  (pacing) => {
    const { world, items, hero, sword } = setUp();
    const guilds = world.table('guild', {
      shape: 'none',
      fields: { motto: 'string', fame: 'f32' },
      replicate: { motto: 'all', fame: { to: 'all', step: 0.5 } },
    });
    const guild = guilds.spawn({ motto: 'first' });
    const clients = [{ owns: [sword, guild] }, { group: [sword] }, {}].map(
      (rights) => new Client(world, world.observe({ follow: hero, radius: Infinity, ...rights, ...pacing }), rights),
    );
    for (let round = 0; round < 4; round++) {
      items.set(sword, { x: round, kind: `sword +${round}` });
      guilds.set(guild, round % 2 ? { motto: `round ${round}` } : { fame: round });
      world.tick();
      for (const client of clients) client.sync();
    }
    const kind = 'sword +3';
    expect(clients.map(({ replica }) => replica.get(sword))).toEqual([
      { id: sword, kind, x: 3 },
      { id: sword, kind },
      undefined,
    ]);
    expect(clients[0].replica.spaceOf(sword)).toBeUndefined();
    expectError(() => clients[0].replica.sample(sword, 1), 'NO_PLACE');
    world.despawn(sword);
    clients[0].sync();
    expect(clients[0].events.left).toEqual([sword]);
  },
);

test('they are saved and loaded a few at a time, and a migration can give or take a position', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const ids = world.table('item', ITEM).spawnMany({ owner: times(2000, (n) => n % 10) });
  world.commands.set(ids[5], 'x', 9);
  await world.checkpoint();
  await world.close({ save: false });

  const reopened = await open(path);
  expect(reopened.table('item', ITEM).get(ids[5])).toMatchObject({ owner: 5, x: 9 });
  expect(reopened.stats().clusters).toBeLessThan(5);
  const placed = { shape: 'circle', fields: { owner: 'entity' } } as const;
  reopened.table('item', placed, { version: 1, migrate: (row) => ({ ...row, y: 0 }) });
  expect(reopened.query().circle(9, 0, 1).toArray()).toEqual([ids[5]]);
  reopened.park(ids[0]);
  const items = reopened.table('item', ITEM, { version: 2, migrate: (row) => row });
  expect([everything(reopened), items.findAll('owner', 3).length, items.get(ids[5], 'x')]).toEqual([[], 200, 9]);
  await reopened.checkpoint();
  reopened.validate();
});
