import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError, expectRefusal, untyped } from '../support/refusals.js';
import { workersFor } from '../workers/support.js';
import { MEMBER, undone } from './support.js';

function setUp(options = {}) {
  const world = new World(options);
  const members = world.table('member', MEMBER);
  const [ada, bo] = members.spawnMany({ x: 0, y: 0, name: ['ada', 'bo'], badge: [1, 2], guild: 7 });
  return { world, members, ada, bo };
}

test('a repeated unique value is refused by every kind of write, which then changes nothing', () => {
  const { world, members, bo } = setUp();
  const writes = [
    () => members.spawn({ x: 0, y: 0, name: 'cy', badge: 1 }),
    () => members.set(bo, { x: 9000, name: 'ada', badge: 5, guild: 1 }),
    () => members.spawnMany({ x: 0, y: 0, name: ['cy', 'di', 'cy'], badge: [3, 4, 5] }),
    () => members.spawnMany({ x: [0, 1], y: 0 }),
    () => members.update(['badge', 'x'], ({ badge, x }) => void [badge.fill(2), x.fill(9000)]),
    () => {
      world.commands.set(bo, 'name', 'ada');
      world.tick();
    },
  ];
  for (const write of writes) expectRefusal(world, write, 'DUPLICATE_KEY', "table 'member'");
  expect(members.find('name', 'cy')).toBeUndefined();
});

test('a write that fails for another reason leaves no key behind', () => {
  const { world, members } = setUp();
  const moveAndRenumber = () => members.update(['guild', 'x'], ({ guild, x }) => void [guild.fill(3), x.fill(NaN)]);
  expectRefusal(world, moveAndRenumber, 'INVALID_GEOMETRY');
  expect(members.findAll('guild', 3)).toEqual([]);
});

test('the empty string and entity 0 may repeat, and can be listed, but are nobody’s unique key', () => {
  const { members, ada, bo } = setUp();
  const nameless = [...members.spawnMany({ x: 0, y: 0, badge: [3, 4] })];
  expect(members.findAll('name', '')).toEqual(nameless);
  expect(members.findAll('spouse', 0)).toEqual([ada, bo, ...nameless]);
  expect([members.find('name', ''), members.find('spouse', 0)]).toEqual([undefined, undefined]);
  expect(() => members.find('badge', '' as never)).toThrow('needs a number');
});

test('one batch may swap unique values, and that can be undone', () => {
  const { world, members, ada, bo } = setUp();
  const swap = () => members.update(['badge'], ({ badge }) => void badge.subarray(0, 2).reverse());
  undone(world, swap);
  expect(members.find('badge', 1)).toBe(ada);
  swap();
  expect(members.find('badge', 1)).toBe(bo);
  world.validate();
});

test('a value that a batch gives up in one unique field is still taken in another', () => {
  const world = new World();
  const seats = world.table('seat', { shape: 'circle', fields: { a: 'u32', b: 'u32' }, unique: ['a', 'b'] });
  seats.spawnMany({ x: 0, y: 0, a: [5, 1], b: [5, 2] });
  const clash = () =>
    seats.update(['a', 'b'], ({ a, b }) => {
      a[a.indexOf(5)] = 6;
      b[b.indexOf(2)] = 5;
    });
  expectRefusal(world, clash, 'DUPLICATE_KEY');
});

test('strings that differ at all are different keys', () => {
  const { members } = setUp();
  const names = ['Ada', 'ada\0', '\ud800', '\ud801', '\ufffd', 'é', 'e\u0301', 'a'.repeat(1e5), `${'a'.repeat(1e5)}b`];
  const ids = members.spawnMany({ x: 0, y: 0, name: names, badge: names.map((_, at) => 10 + at) });
  expect(names.map((name) => members.find('name', name))).toEqual([...ids]);
});

test('a deep tree agrees with its table through churn, a restore, and emptying', () => {
  const { world, members } = setUp();
  const random = new Random(5);
  const [snapshot, count] = [world.snapshot(), 20_000];
  const numbers = random.shuffled(times(count, (n) => n + 10));
  const columns = { x: 0, y: numbers, name: numbers.map(String), badge: numbers, guild: numbers.map((n) => n % 3) };
  const ids = [...members.spawnMany(columns)];
  const full = world.snapshot();
  for (const [row, id] of ids.entries()) if (numbers[row] > 500 && numbers[row] < 19_000) world.despawn(id);
  world.validate();
  expect(numbers.map((n) => members.find('badge', n))).toEqual(ids.map((id) => (world.has(id) ? id : undefined)));
  world.restore(full);
  expect(members.findAll('guild', 1)).toEqual(ids.filter((_, row) => numbers[row] % 3 === 1));
  members.clear();
  world.tick();
  expect(world.stats().usedBytes).toBeLessThan(100_000);
  world.restore(snapshot);
  expect(members.findAll('guild', 7)).toHaveLength(2);
  world.clear();
  expect(members.find('name', 'ada')).toBeUndefined();
  world.validate();
});

test('running out of memory leaves the look-ups whole', () => {
  const { world, members } = setUp({ maxBytes: 2 ** 19 });
  let badge = 10;
  const fill = () => {
    for (; ; badge++) members.spawn({ x: 0, y: 0, badge, name: `member ${badge}` });
  };
  expectError(fill, 'OUT_OF_MEMORY');
  world.validate();
  expect([members.find('badge', badge), members.find('badge', badge - 1)]).toEqual([undefined, world.nextId - 1]);
});

test('a worker finds entities, and its commands keep the look-ups', async () => {
  const { world, members, ada, bo } = setUp();
  const workers = await workersFor(world, 1);
  const call = (...calls: unknown[][]) => world.share(() => workers.runOn(0, 'call', ...calls));
  expect(await call(['table', 'member'], ['findAll', 'guild', 7])).toEqual([ada, bo]);
  await world.share(() => workers.runOn(0, 'rename', bo, 'cy'));
  world.tick();
  expect([members.find('name', 'bo'), await call(['table', 'member'], ['find', 'name', 'cy'])]).toEqual([
    undefined,
    bo,
  ]);
});

test('bad schemas and searches are refused', () => {
  const { world, members } = setUp();
  const fields = { speed: 'f32', name: 'string' } as const;
  for (const bad of [
    { unique: 'name' },
    { index: ['x'] },
    { unique: ['speed'] },
    { unique: ['name'], index: ['name'] },
  ])
    expectError(() => world.table('bad', untyped({ shape: 'circle', fields, ...bad })), 'INVALID_SCHEMA');
  expectError(() => world.table('member', { ...MEMBER, index: [] }), 'SCHEMA_MISMATCH', 'guild');
  // @ts-expect-error It has no look-up.
  expectError(() => members.find('gold', 1), 'INVALID_QUERY', 'gold');
  // @ts-expect-error A name is a string.
  expectError(() => members.find('name', 1), 'INVALID_VALUE', 'name');
  expectError(() => members.findAll(untyped('nothing'), untyped(1)), 'UNKNOWN_FIELD');
  expect([NaN, 1.5, -1, Infinity].map((value) => members.find('badge', value))).toEqual(times(4, () => undefined));
});
