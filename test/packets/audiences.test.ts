import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError, untyped } from '../support/refusals.js';
import { createRealm, PLAYER, STEALTH } from './realm.js';

const SECRETS = { hp: 1, mana: 2, gold: 3, diary: 'dear' };
const fieldsOf = (entity: object = {}) => Object.keys(entity).filter((name) => name in SECRETS);

test('an owner gets every field, a group its own, and a spectator only the public ones', () => {
  const { spawn, connect } = createRealm();
  const hero = spawn(0, 0, { ...SECRETS, category: STEALTH });
  const far = { x: 1e4, y: 0, radius: 1, none: STEALTH };
  const views = [{ ...far, owns: [hero] }, { ...far, group: new Set([hero]) }, { follow: hero, radius: 1 }, far];
  const seen = views.map(connect).map(({ sync, replica }) => sync() && fieldsOf(replica.get(hero)));
  expect(seen).toEqual([['hp', 'mana', 'gold', 'diary'], ['hp', 'mana'], ['hp'], []]);
});

test('private fields come and go with the lists, on the same object, and onChange is told', () => {
  const { world, players, spawn } = createRealm();
  const hero = spawn(0, 0, SECRETS);
  const observer = world.observe({ follow: hero, radius: 1 });
  const changes: object[] = [];
  const replica = new Replica({ onChange: (_entity, _table, { previous }) => changes.push(previous) });
  replica.apply(observer.encode());
  const entity = replica.get(hero);
  const steps = [
    () => observer.configure({ owns: [hero], group: [hero] }),
    () => players.set(hero, { gold: 9, hp: 5 }),
    () => observer.configure({ owns: [] }),
    () => {
      observer.configure({ group: undefined });
      observer.reset();
    },
  ];
  for (const step of steps) {
    step();
    replica.apply(observer.encode());
  }
  expect(changes).toStrictEqual([
    { mana: undefined, gold: undefined, diary: undefined },
    { hp: 1, gold: 3 },
    { gold: 9, diary: 'dear' },
    { mana: 2 },
  ]);
  expect([replica.get(hero) === entity, fieldsOf(entity)]).toEqual([true, ['hp']]);
});

test('a private string is sent again however often it was rewritten between two packets', () => {
  const { players, spawn, connect } = createRealm();
  const hero = spawn(0, 0, SECRETS);
  const { sync, replica } = connect({ follow: hero, radius: 1, owns: [hero] });
  for (let rewrites = 1; rewrites <= 4; rewrites++) {
    times(3, sync);
    for (let n = 1; n <= rewrites; n++) players.set(hero, 'diary', `${n} ${rewrites}!`);
    sync();
    expect(replica.get(hero)).toMatchObject({ diary: `${rewrites} ${rewrites}!` });
  }
});

test('hide overrides follow, owns, always and eyes', () => {
  const { spawn, connect } = createRealm();
  const [hero, pet, orc] = [spawn(0), spawn(500), spawn(505)];
  const { observer, replica, hear } = connect({ follow: hero, radius: 10, owns: [pet], always: [pet], eyes: [pet] });
  hear();
  observer.configure({ hide: [hero, pet] });
  expect([hear(), replica.ids()]).toEqual([[hero, pet].map((id) => ['unseen', id]), [orc]]);
});

test("eyes see with the observer's ranges and filter, until they die", () => {
  const { world, spawn, connect } = createRealm();
  const [hero, ward, orc] = [spawn(0), spawn(500), spawn(509)];
  spawn(501, 0, { category: STEALTH });
  const { replica, hear } = connect({ follow: hero, radius: 10, leaveRadius: 12, none: STEALTH, eyes: [ward, 99] });
  hear();
  world.move(ward, 498, 0);
  expect([hear(), replica.ids()]).toEqual([[], [hero, ward, orc]]);
  world.despawn(ward);
  expect(hear()).toEqual([
    ['despawned', ward],
    ['unseen', orc],
  ]);
});

test.each([
  { tolerance: 0, pacing: {} },
  { tolerance: 0.05, pacing: {} },
  { tolerance: 0, pacing: { maxBytes: 60, rates: [{ beyond: 5, every: 3 }] } },
])('packets are the same to the byte whatever is secret from their observer: %j', ({ tolerance, pacing }) => {
  function play(seed: number): Uint8Array[] {
    const [open, secret] = [new Random(0), new Random(seed)];
    const world = new World();
    const fields = { ...PLAYER.fields, [`pin${seed}`]: 'u8' } as const;
    const replicate = { ...PLAYER.replicate, [`pin${seed}`]: 'owner' } as const;
    const players = world.table('player', { ...PLAYER, fields, replicate, tolerance });
    const spawn = (id: number, category = 1) => players.spawn({ id, x: 0, y: 0, z: 0, category });
    const rogues = times(seed * 30, (index) => spawn(100 + index, STEALTH));
    const [spy, ...others] = times(12, (index) => spawn(index + 1));
    const all = [spy, ...others, ...rogues];
    const god = world.observe({ x: 0, y: 0, radius: 1e3, owns: all });
    const observer = world.observe({ x: 0, y: 0, radius: 1e3, none: STEALTH, group: [others[0]], ...pacing });
    const place = (random: Random) => ({
      x: random.between(-20, 20),
      y: random.between(0, 1),
      yaw: random.between(0, 6),
    });
    return times(30, (tick) => {
      const isSpyHidden = tick % 10 < 5;
      for (const id of others) players.set(id, place(open));
      for (const id of rogues) players.set(id, place(secret));
      players.set(spy, { ...place(isSpyHidden ? secret : open), category: isSpyHidden ? STEALTH : 1 });
      for (const id of secret.subset(all)) players.set(id, { gold: secret.uint32(), diary: `${secret.uint32()}` });
      for (const id of secret.subset(others.slice(1))) players.set(id, 'mana', secret.integer(0, 99));
      world.emit({ from: rogues[0] }, 'whisper', seed);
      world.tick();
      return world.encode([god, observer])[1].slice();
    });
  }
  expect(play(1)).toEqual(play(3));
});

test('a stepped field is rounded, and a change within a step sends nothing', () => {
  const { players, spawn, connect } = createRealm();
  const hero = spawn(0, 0, { yaw: 1.01 });
  const { replica, sync } = connect({ follow: hero, radius: 1 });
  const yaws = [1.01, 1.04, Number.NaN, -Infinity, 2 ** 100, -0.05].map((yaw) => {
    players.set(hero, 'yaw', yaw);
    return sync() && replica.get(hero)?.yaw;
  });
  expect(yaws).toEqual([1, 1.05, Number.NaN, -Infinity, 2 ** 100, -0.05]);
  players.set(hero, 'yaw', -0.051);
  expect(sync()).toHaveLength(12);
});

test.each([
  [{ replicate: { hp: 'friends' } }, 'friends'],
  [{ replicate: { mood: 'all' } }, 'mood'],
  [{ replicate: { hp: { step: 1 } } }, 'undefined'],
  [{ replicate: { hp: { to: 'all', step: 0 } } }, 'step'],
  [{ replicate: { hp: { to: 'all', stepp: 1 } } }, 'stepp'],
  [{ replicate: { diary: { to: 'all', step: 1 } } }, 'diary'],
  [{ replicate: { category: { to: 'all', step: 1 } } }, 'category'],
  [{ replicate: { hp: null } }, 'hp'],
  [{ replicate: new Set(['hp']) }, 'array'],
  [{ replicate: 'hp' }, 'array'],
  [{ tolerance: -1 }, 'tolerance'],
  [{ tolerance: Infinity }, 'tolerance'],
])('a schema with %j is refused', (change, mention) => {
  expectError(() => new World().table('player', untyped({ ...PLAYER, ...change })), 'INVALID_SCHEMA', mention);
});

test('a second declaration must have the same audiences, in either form', () => {
  const world = new World();
  const schema = { shape: 'circle', fields: { hp: 'u8' } } as const;
  const table = world.table('npc', { ...schema, replicate: ['hp'] });
  expect(world.table('npc', { ...schema, replicate: { hp: { to: 'all' } } })).toBe(table);
  expectError(() => world.table('npc', { ...schema, replicate: { hp: 'owner' } }), 'SCHEMA_MISMATCH', 'owner');
  expectError(() => world.table('npc', { ...schema, replicate: ['hp'], tolerance: 1 }), 'SCHEMA_MISMATCH', 'tolerance');
});

test.each([
  { owns: 1 },
  { group: [0] },
  { hide: '12' },
  { eyes: [1.5] },
  { eyes: [1], box: [0, 0, 1, 1] },
  { maxBytes: 31 },
  { maxBytes: 100.5 },
  { rates: {} },
  { rates: [null] },
  { rates: [{ beyond: -1, every: 2 }] },
  { rates: [{ beyond: 1, every: 0 }] },
  { rates: [{ beyond: 1, every: 2, evry: 3 }] },
])('the observer options %j are refused, and change nothing', (options) => {
  const { spawn, connect } = createRealm();
  const hero = spawn(0, 0, SECRETS);
  const { observer, sync } = connect({ follow: hero, radius: 1 });
  sync();
  expectError(() => observer.configure(untyped({ owns: [hero], ...options })), 'INVALID_OPTION');
  expect(sync()).toHaveLength(12);
});
