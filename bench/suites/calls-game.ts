// The calls of a whole game: spaces, parking, look-ups, transactions, history, events and packets.
import type { Table } from 'hinterland';
import { Replica } from 'hinterland/replica';
import type { Calls, FIELDS, Game } from './calls-forms.js';

export const GUILD_SIZE = 20;
const PLAYERS = 16;

/** What the units' schema has on top of the plain one. */
export const KEYED = {
  fields: { tag: 'u32', guild: 'u32' },
  unique: ['tag'],
  index: ['guild'],
  replicate: { hp: 'all', guild: 'group' },
  history: 8,
} as const;

const ITEM = { shape: 'none', fields: { owner: 'entity' }, index: ['owner'] } as const;
const REFUSAL = new Error('not enough gold');
const found = new Float64Array(4096);

type Units = Table<Omit<typeof KEYED, 'fields'> & { shape: 'circle'; fields: typeof FIELDS & typeof KEYED.fields }>;

export function places({ world, units, ids, x, y, reach }: Game): Calls {
  const all = world.query();
  const [main, dungeon] = [world.space('main'), world.space('dungeon')];
  return {
    spaceOf: (i) => world.spaceOf(ids[i]),
    'circle, cursor.in': (i) => all.in(main).circle(x[i], y[i], reach[i]).fill(found),
    'teleport and back': (i) => {
      world.teleport(ids[i], { x: x[i + 1], y: y[i + 1] });
      world.teleport(ids[i], { x: x[i], y: y[i] });
    },
    'teleport to a space and back': (i) => {
      world.teleport(ids[i], { space: dungeon, x: 0, y: 0 });
      world.teleport(ids[i], { space: main, x: x[i], y: y[i] });
    },
    'park and unpark': (i) => world.park(ids[i]) && world.unpark(ids[i]),
    'space, one spawn, drop': () => {
      const space = world.space('instance');
      units.spawn({ x: 0, y: 0, radius: 1, tag: 2 ** 31 } as never, { space });
      space.drop();
    },
    'an idle tick': () => world.tick(),
    stats: () => world.stats(),
  };
}

export function records({ world, units: plain, ids }: Game): Calls {
  const units = plain as unknown as Units;
  const items = world.table('item', ITEM);
  const bag = items.spawnMany({ owner: ids });
  const guilds = Math.floor(units.size / GUILD_SIZE);
  let turn = 0;
  const trade = (i: number): void => {
    items.set(bag[i], 'owner', ids[i + (++turn & 1)]);
    units.set(ids[i], 'hp', turn & 0xff);
    units.set(ids[i + 1], 'hp', turn & 0xff);
  };
  const refusedTrade = (i: number): void => {
    trade(i);
    throw REFUSAL;
  };
  return {
    find: (i) => units.find('tag', ids[i]),
    [`findAll, ${GUILD_SIZE} ids`]: (i) => units.findAll('guild', i % guilds),
    'set(id, indexed)': (i) => items.set(bag[i], 'owner', ids[i + (++turn % 3)]),
    'spawn and despawn an item': (i) => world.despawn(items.spawn({ owner: ids[i] })),
    'a trade': trade,
    'a trade in a transaction': (i) => world.transaction(() => trade(i)),
    'a trade that is undone': (i) => {
      try {
        world.transaction(() => refusedTrade(i));
      } catch (error) {
        if (error !== REFUSAL) throw error;
      }
    },
    'meta set and get': (i) => {
      world.meta.set(`quest ${i}`, { stage: ++turn });
      return world.meta.get(`quest ${i}`);
    },
  };
}

export function past({ world, ids, x, y, reach, stride }: Game): Calls {
  for (let tick = 0; tick < KEYED.history; tick++) {
    for (let i = 0; i < ids.length; i++) world.move(ids[i], x[i] + (tick & 1) * stride, y[i]);
    world.tick();
  }
  const cursor = world.query();
  const then = (i: number) => cursor.at(world.ticks - 1.5 - (i & 3));
  return {
    'circle, in the past': (i) => then(i).circle(x[i], y[i], reach[i]).fill(found),
    'nearest 10, in the past': (i) => then(i).nearest(x[i], y[i], 10).fill(found),
    'ray, in the past': (i) => then(i).ray(x[i], y[i], 1, 0, reach[i]).except(ids[i]).moveNext(),
  };
}

/** Each call is one player's share of a tick in which that player moves. */
export function packets({ world, ids, x, y, reach, stride }: Game): Calls {
  const party = (i: number): number[] => [ids[i + 1], ids[i + 2]];
  const views = Array.from({ length: PLAYERS }, (_, i) => world.observe({ follow: ids[i], radius: reach[i] }));
  const replicas = views.map(() => new Replica());
  let turn = 0;
  const deliver = (i: number): void => replicas[i % PLAYERS].apply(views[i % PLAYERS].encode());
  const after = (call: (player: number) => void) => (i: number) => {
    call(i % PLAYERS);
    deliver(i);
  };
  views.forEach((_, i) => {
    deliver(i);
  });
  return {
    'an empty packet, applied': deliver,
    'move, and its packet': after((i) => world.move(ids[i], x[i] + (++turn % 3) * stride, y[i])),
    'emit to, and its packet': after((i) => world.emit({ to: views[i] }, 'say', { text: 'hello' })),
    'emit from, and its packet': after((i) => world.emit({ from: ids[i] }, 'say', { text: 'hello' })),
    'emit near, and its packet': after((i) => world.emit({ x: x[i], y: y[i], radius: reach[i] }, 'bang')),
    'configure group, and its packet': after((i) => views[i].configure({ group: party(i + (++turn % 3)) })),
    'configure eyes, and its packet': after((i) => views[i].configure({ eyes: party(i) })),
    sample: (i) => replicas[i % PLAYERS].sample(ids[i % PLAYERS], world.ticks - 0.5),
  };
}
