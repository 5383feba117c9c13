import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { open, runScript, temporaryDirectory } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError, untyped } from '../support/refusals.js';
import { workersFor } from '../workers/support.js';
import { createListener, createRealm, STEALTH } from './realm.js';

const MOST_WAITING = 2 ** 14;

test('data arrives as it was when it was emitted', () => {
  const { world, connect } = createRealm();
  const { observer, hear } = connect({ x: 0, y: 0, radius: 1 });
  const data = [
    null,
    true,
    false,
    -0,
    7,
    -(2 ** 31),
    0.1,
    Number.NaN,
    -(10n ** 30n),
    '竜\ud83d',
    Uint8Array.of(1),
    { a: [{}] },
  ];
  const copy = structuredClone(data);
  world.emit({ to: observer }, 'all', data);
  world.emit({ to: observer }, '');
  world.emit({ to: observer }, 'odd', JSON.parse('{ "__proto__": 1 }'));
  data.length = 0;
  const [all, empty, odd] = hear();
  expect([all, empty, Object.keys(odd[1] as object)]).toStrictEqual([['all', copy], ['', undefined], ['__proto__']]);
  expect(hear()).toEqual([]);
});

test('an event from an entity is for those who saw it then, however late their packet is', () => {
  const { world, players, spawn, connect } = createRealm();
  const [hero, orc] = [spawn(0), spawn(5)];
  const { hear } = connect({ follow: hero, radius: 10, none: STEALTH });
  hear();
  const say = (text: string, from = orc) => {
    world.emit({ from }, 'say', text);
    world.tick();
  };
  say('seen');
  players.set(orc, 'category', STEALTH);
  say('hidden');
  players.set(orc, { category: 1, x: 50 });
  say('far');
  world.move(hero, 45, 0);
  say('approached');
  const bullet = spawn(46);
  world.emit({ from: bullet }, 'say', 'brief');
  world.despawn(bullet);
  world.tick();
  world.move(hero, 0, 0);
  expect(hear()).toEqual([['unseen', orc], ...['seen', 'approached', 'brief'].map((text) => ['say', text])]);
});

test('between radius and leaveRadius, and under maxEnters, only an entity in view is heard', () => {
  const { world, spawn, connect } = createRealm();
  const [stayer, stranger] = [spawn(5), spawn(11)];
  const [wide, capped] = [{ leaveRadius: 12 }, { radius: 20, maxEnters: 1 }].map((options) =>
    connect({ x: 0, y: 0, radius: 10, ...options }),
  );
  wide.hear();
  world.move(stayer, 10.5, 0);
  for (const from of [stayer, stranger]) world.emit({ from }, 'say', from);
  expect([wide.hear(), capped.hear()]).toEqual(times(2, () => [['say', stayer]]));
});

test('under a maxEnters that holds nobody back, an entity is heard although no packet has it', () => {
  const { world, spawn, connect } = createRealm();
  const { hear } = connect({ x: 0, y: 0, radius: 10, maxEnters: 100 });
  const [bullet, runner] = [spawn(1), spawn(2)];
  for (const from of [bullet, runner]) world.emit({ from }, 'say', from);
  world.despawn(bullet);
  world.tick();
  world.move(runner, 500, 0);
  expect(hear()).toEqual([bullet, runner].map((id) => ['say', id]));
});

test('an entity that maxEnters holds back is not heard, even if it is gone by the next packet', () => {
  const { world, spawn, connect } = createRealm();
  const [, next, waiter, runner, victim] = times(5, (x) => spawn(x));
  const { hear } = connect({ x: 0, y: 0, radius: 10, maxEnters: 1 });
  hear();
  for (const from of [next, waiter, runner, victim]) world.emit({ from }, 'say', from);
  world.move(runner, 500, 0);
  world.despawn(victim);
  expect(hear()).toEqual([['say', next]]);
});

test('observers with many different wide ranges each hear their own kind', () => {
  const { world, players, connect } = createRealm();
  const sources = times(30, (bit) => players.spawn({ x: 50, y: 0, z: 0, category: 2 ** bit }));
  const clients = times(30, (bit) => connect({ x: 0, y: 0, radius: 10, ranges: [{ radius: 100, any: 2 ** bit }] }));
  for (const from of sources) world.emit({ from }, 'say', from);
  world.tick();
  expect(clients.map(({ hear }) => hear())).toEqual(sources.map((id) => [['say', id]]));
});

test.each([false, true])('an observer is judged by its options at the call; in a transaction: %s', (isTransaction) => {
  const { world, spawn, connect } = createRealm();
  const [orc, friend] = [spawn(0), spawn(900)];
  const { observer, hear } = connect({ x: 0, y: 0, radius: 10, hide: [orc], group: [friend] });
  function play() {
    world.emit({ from: orc }, 'hidden');
    world.emit({ from: friend }, 'farewell');
    observer.configure({ hide: [], group: [] });
    world.emit({ from: orc }, 'seen');
    expect(() =>
      world.transaction(() => {
        world.emit({ from: orc }, 'undone');
        observer.moveTo(100, 0);
        throw new RangeError('no');
      }),
    ).toThrow('no');
    world.emit({ from: orc }, 'far');
    const late = connect({ x: 0, y: 0, radius: 10 });
    observer.reset();
    return late;
  }
  const late = isTransaction ? world.transaction(play) : play();
  expect([hear().map(([name]) => name), late.hear()]).toEqual([['farewell', 'seen'], []]);
});

test('each range hears the kinds that it sees, in the spaces of its eyes', () => {
  const { world, players, connect } = createRealm();
  const random = new Random(2);
  const spaces = ['main', 'cave', 'tower'].map((name) => world.space(name));
  const crowd = times(300, () => {
    const [x, category, space] = [random.between(-200, 200), random.pick([1, 2, 4]), random.pick(spaces)];
    return { x, category, space, id: players.spawn({ x, y: 0, z: 0, category }, { space }) };
  });
  const eye = players.spawn({ x: 0, y: 0, z: 0 }, { space: spaces[1] });
  const radii = { 1: 20, 2: 100, 4: 5 };
  const ranges = ([2, 4] as const).map((any) => ({ any, radius: radii[any] }));
  const { hear } = connect({ x: 0, y: 0, radius: radii[1], any: 1, ranges, eyes: [eye] });
  for (const { id } of crowd) world.emit({ from: id }, 'say', id);
  const heard = crowd.filter(({ x, category, space }) => space !== spaces[2] && Math.abs(x) <= radii[category]);
  expect(hear()).toEqual(heard.map(({ id }) => ['say', id]));
});

test('many events in one tick reach exactly those who stand or see there, in order', () => {
  const { world, spawn, connect } = createRealm();
  const random = new Random(1);
  const place = () => [random.between(0, 300), random.between(0, 100)] as const;
  const crowd = times(60, place).map((at) => ({ at, id: spawn(...at) }));
  const clients = crowd.map(({ id }, index) => connect({ follow: id, radius: 30, eyes: [crowd[(index + 1) % 60].id] }));
  const events = times(300, (number) => ({ number, source: random.pick(crowd), radius: random.pick([0, 0, 10, 200]) }));
  for (const { number, source, radius } of events) {
    world.emit(radius > 0 ? { x: source.at[0], y: source.at[1], radius } : { from: source.id }, 'boom', number);
  }
  clients.forEach(({ hear }, index) => {
    const heard = events.filter(({ source: { at }, radius }) => {
      const [own, eye] = [index, (index + 1) % 60].map((other) =>
        Math.hypot(at[0] - crowd[other].at[0], at[1] - crowd[other].at[1]),
      );
      return radius > 0 ? own <= radius : Math.min(own, eye) <= 30;
    });
    expect(hear()).toEqual(heard.map(({ number }) => ['boom', number]));
  });
});

test('a client that falls too far behind loses the oldest events, and is told how many', () => {
  const { world, connect } = createRealm();
  const { observer, replica, hear } = connect({ x: 0, y: 0, radius: 1 });
  for (let number = 0; number < MOST_WAITING + 5; number++) world.emit({ to: observer }, 'n', number);
  const log = hear();
  expect([log[0], log[1], log.length]).toEqual([['lost', 5], ['n', 5], MOST_WAITING + 1]);
  for (let count = 0; count < 6; count++) world.emit({ to: observer }, 'big', new Uint8Array(1e6));
  expect([hear().length, replica.lostEvents]).toEqual([5, 7]);
});

test('events that take 4 MiB are routed before the tick, and the count then starts again', () => {
  const { world, spawn, connect } = createRealm();
  const hero = spawn(0);
  const { hear } = connect({ follow: hero, radius: 10 });
  /** Whether the hero hears a bell that it leaves behind in the same tick. Only an early routing finds it there. */
  const hearsBellAmong = (mebibytes: number): boolean => {
    world.move(hero, 0, 0);
    world.emit({ x: 0, y: 0, radius: 1 }, 'bell');
    for (let left = mebibytes; left > 0; left--)
      world.emit({ x: -500, y: 0, radius: 1 }, 'big', new Uint8Array(2 ** 20));
    world.emit({ x: 0, y: 0, radius: 1 }, 'late');
    world.move(hero, 500, 0);
    world.tick();
    const names = hear().map(([name]) => name);
    expect(names).not.toContain('late');
    return names.includes('bell');
  };
  expect([3, 3, 4, 3].map(hearsBellAmong)).toEqual([false, false, true, false]);
});

test('events reach observers on workers, once, even through a share that is rejected', async () => {
  const { world, spawn } = createRealm();
  const hero = spawn(0, 0, { gold: 5 });
  const workers = await workersFor(world);
  const observer = workers.observe({ follow: hero, radius: 10, owns: new Set([hero]).values(), maxBytes: 500 });
  const { replica, take } = createListener();
  const sync = async () => replica.apply((await world.share(() => workers.encode([observer])))[0]);
  world.emit({ from: hero }, 'first');
  await sync();
  world.emit({ to: observer }, 'second');
  const failing = world.share(async () => {
    await workers.encode([observer]);
    throw new RangeError('the socket broke');
  });
  await expect(failing).rejects.toThrow('socket');
  world.move(hero, 500, 0);
  await sync();
  world.despawn(hero);
  world.emit({ x: 0, y: 0, radius: 5 }, 'where it began');
  world.emit({ x: 500, y: 0, radius: 5 }, 'where it died');
  expect(replica.get(hero)?.gold).toBe(5);
  await sync();
  expect(take().map(([name]) => name)).toEqual(['first', 'second', 'despawned', 'where it died']);
});

test('audiences, eyes and events work on entities that are on disk, and audiences are saved', async () => {
  const path = temporaryDirectory();
  const first = await open(path);
  const ids = [0, 1e5, 2e5, 2e5 + 1].map((x) => createRealm(first).spawn(x, 0, { gold: 5 }));
  await first.close();
  const { world, connect } = createRealm(await open(path));
  const { replica, hear } = connect({ follow: ids[0], radius: 10, owns: [ids[1]], eyes: [ids[2]] });
  world.emit({ from: ids[3] }, 'say');
  expect([hear(), ids.map((id) => replica.get(id)?.gold), replica.ids()]).toEqual([
    [['say', undefined]],
    [undefined, 5, undefined, undefined],
    ids,
  ]);
});

test('a bad event is refused, and nothing is sent', () => {
  const { world, spawn, connect } = createRealm();
  const from = spawn(0);
  const { observer, hear } = connect({ follow: from, radius: 1 });
  const foreign = new World().observe({ x: 0, y: 0, radius: 1 });
  const targets = [
    null,
    {},
    { x: 0, y: 0 },
    { x: 0, y: Infinity, radius: 1 },
    { from, radius: 1 },
    { to: 1 },
    { to: foreign },
  ];
  for (const target of targets) expectError(() => world.emit(untyped(target), 'say'), 'INVALID_OPTION');
  expectError(() => world.emit({ from: 99 }, 'say'), 'NO_SUCH_ENTITY');
  expectError(() => world.emit({ from }, untyped(1)), 'INVALID_VALUE', 'name');
  expectError(() => world.emit({ from }, 'say', { when: new Date() }), 'INVALID_VALUE', "event 'say'");
  expect(hear()).toEqual([]);
  observer.dispose();
  expectError(() => world.emit({ to: observer }, 'say'), 'OBSERVER_STATE');
});

test('world.encode gives the same packets as views of one buffer, or refuses the whole list', () => {
  const [ours, twin] = [createRealm(), createRealm()].map((realm) => {
    const ids = times(3, (index) => realm.spawn(index));
    return { ...realm, observers: ids.map((follow) => realm.world.observe({ follow, radius: 1.5 })) };
  });
  const { world, observers } = ours;
  const polled = world.observe({ x: 0, y: 0, radius: 1 });
  polled.poll();
  expectError(() => world.encode([observers[0], polled]), 'OBSERVER_STATE', 'reset()');
  for (const list of [undefined, [observers[0], null], twin.observers]) {
    expectError(() => world.encode(untyped(list)), 'INVALID_VALUE', 'observers');
  }
  const packets = world.encode(new Set(observers));
  expect(packets).toEqual(twin.observers.map((observer) => observer.encode()));
  expect([new Set(packets.map(({ buffer }) => buffer)).size, world.encode([])]).toEqual([1, []]);
});

test('events between the packets of one tick, narrow and wide, reach each observer once and in order', () => {
  const { world, spawn, connect } = createRealm();
  const ids = [0, 10, 1000].map((y) => spawn(0, y));
  const clients = ids.map((follow) => connect({ follow, radius: 20 }));
  world.emit({ x: 1e6, y: 0, radius: Infinity }, 'all');
  const names = (index: number) => clients[index].hear().map(([name]) => name);
  const heardAtOnce = ids.map((from, index) => {
    world.emit({ from }, `from ${index}`);
    return names(index);
  });
  world.tick();
  expect(heardAtOnce).toEqual([
    ['all', 'from 0'],
    ['all', 'from 0', 'from 1'],
    ['all', 'from 2'],
  ]);
  expect([0, 1, 2].map(names)).toEqual([['from 1'], [], []]);
});

test('an entity that was never in view is not heard, although an event for everyone follows its own', () => {
  const { world, spawn, connect } = createRealm();
  const { observer, hear } = connect({ x: 0, y: 0, radius: 10, leaveRadius: 20 });
  world.emit({ from: spawn(15) }, 'whisper');
  world.emit({ to: observer }, 'news');
  expect(hear()).toEqual([['news', undefined]]);
});

test('between radius and leaveRadius, an entity is heard while its enter waits for room', () => {
  const { world, spawn, connect } = createRealm();
  const crowd = times(100, (index) => spawn(index / 10));
  const { replica, sync, hear } = connect({ x: 0, y: 0, radius: 10, leaveRadius: 20, maxBytes: 100 });
  sync();
  expect(replica.has(crowd[99])).toBe(false);
  world.move(crowd[99], 15, 0);
  world.emit({ from: crowd[99] }, 'say');
  expect(hear()).toEqual([['say', undefined]]);
});

test('lost events that would not have been heard take no others with them', () => {
  const { world, spawn, connect } = createRealm();
  const from = spawn(15);
  const { observer, hear } = connect({ x: 0, y: 0, radius: 10, leaveRadius: 20 });
  times(5, () => world.emit({ from }, 'whisper'));
  for (let number = 0; number < MOST_WAITING; number++) world.emit({ to: observer }, 'n', number);
  const heard = hear().filter(([name]) => name !== 'lost');
  expect([heard[0], heard.length]).toEqual([['n', 0], MOST_WAITING]);
});

test('a wide range hears the events between the packets of one tick', () => {
  const { world, spawn, connect } = createRealm();
  const from = spawn(50, 0, { category: 4 });
  const { hear } = connect({ x: 0, y: 0, radius: 10, ranges: [{ radius: 100, any: 4 }] });
  for (const number of [1, 2]) {
    world.emit({ from }, 'roar', number);
    expect(hear()).toEqual([['roar', number]]);
  }
});

test('the events of an undone transaction are not kept in memory', () => {
  const script = `const world = await openWorld(path);
    function undo() {
      const observer = world.observe({ x: 0, y: 0, radius: 10 });
      assert.throws(() => world.transaction(() => { world.emit({ to: observer }, 'undone'); throw new Error('no'); }), /no$/);
      observer.dispose();
      return new WeakRef(observer);
    }
    const held = undo();
    await new Promise((go) => setImmediate(go));
    gc();
    console.log(held.deref() === undefined);
    await world.close();`;
  const { stdout, stderr } = runScript(temporaryDirectory(), script, { flags: ['--expose-gc'] });
  expect([stdout, stderr]).toEqual(['true\n', '']);
});

test("an eye's last event is heard, unless it was never in view", () => {
  const { world, spawn, connect } = createRealm();
  const [ward, spy] = [spawn(500), spawn(900, 0, { category: STEALTH })];
  const item = world.table('item', { shape: 'none' }).spawn({});
  const { hear } = connect({ x: 0, y: 0, radius: 10, none: STEALTH, eyes: [ward, spy, item] });
  for (const id of [ward, spy, item]) {
    world.emit({ from: id }, 'died', id);
    world.despawn(id);
  }
  world.tick();
  expect(hear()).toEqual([['died', ward]]);
});

test("encoding some observers does not decide the others' events", () => {
  const { world, spawn, connect } = createRealm();
  const [hero, crier] = [spawn(0), spawn(500)];
  const [other, { hear }] = [connect({ x: 0, y: 0, radius: 10 }), connect({ follow: hero, radius: 10 })];
  world.emit({ from: crier }, 'news', 1);
  world.encode([other.observer]);
  world.move(hero, 500, 0, 0);
  expect(hear()).toEqual([['news', 1]]);
});
