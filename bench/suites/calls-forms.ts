// Each public call, written the way a game would write it. `i` picks an entity, and `reach[i]` holds NEIGHBOURS around it.
import { conePlanes, type Table, type World } from 'hinterland';
import type { Bodies } from './calls-worlds.js';

export const FIELDS = { hp: 'u16', vx: 'f32', name: 'string' } as const;
export const NEIGHBOURS = 50;
export const RARE = 2;
const PLAYERS = 16;

export interface Game extends Bodies {
  world: World;
  units: Table<{ shape: 'circle'; fields: typeof FIELDS }>;
  ids: Float64Array;
  reach: Float64Array;
  stride: number;
}

export type Call = (i: number) => unknown;
export type Calls = Record<string, Call>;

const found = new Float64Array(4096);
const columns = { x: found.slice(), y: found.slice(), hp: found.slice() };

function sum(ids: Iterable<number>): number {
  let total = 0;
  for (const id of ids) total += id;
  return total;
}

export function reads({ world, units, ids, x, y, reach }: Game): Calls {
  const [all, rare, ordered] = [world.query(), world.query({ any: RARE }), world.query({ order: 'id' })];
  const centers = world.query({ match: 'center' });
  const around = (i: number, cursor = all) => cursor.circle(x[i], y[i], reach[i]);
  const players = (values: Float64Array, i: number) => values.subarray(i, i + PLAYERS);
  return {
    has: (i) => world.has(ids[i]),
    'get(id)': (i) => units.get(ids[i]),
    'get(id, number)': (i) => units.get(ids[i], 'hp'),
    'get(id, string)': (i) => units.get(ids[i], 'name'),
    'circle fill': (i) => around(i).fill(found),
    'circle count': (i) => around(i).count(),
    'circle for...of': (i) => sum(around(i)),
    'circle toArray': (i) => around(i).toArray(),
    'circle fill, 3 columns': (i) => around(i).fill(found, columns),
    'circle moveNext, x and get': (i) => {
      let total = 0;
      for (around(i); all.moveNext(); ) total += all.current.x + Number(all.current.get('hp'));
      return total;
    },
    'circle closest': (i) => around(i).closest(),
    'circle, a new cursor': (i) => around(i, world.query()).toArray(),
    'circle, 1% category': (i) => around(i, rare).fill(found),
    'circle, order id': (i) => around(i, ordered).fill(found),
    'circle, match center': (i) => around(i, centers).fill(found),
    'box fill': (i) => all.box(x[i] - reach[i], y[i] - reach[i], x[i] + reach[i], y[i] + reach[i]).fill(found),
    'box, a point': (i) => all.box(x[i], y[i], x[i], y[i]).fill(found),
    '16 circles': (i) => all.circles(players(x, i), players(y, i), players(reach, i)).count(),
    'view cone': (i) => all.convex(conePlanes(x[i], y[i], 1, 0.3, 0.6, reach[i])).fill(found),
    'nearest other': (i) => all.nearest(x[i], y[i]).except(ids[i]).toArray(),
    'nearest 10': (i) => all.nearest(x[i], y[i], 10).fill(found),
    'nearest, 1% category': (i) => rare.nearest(x[i], y[i]).fill(found),
    'nearest, from 5000 away': (i) => all.nearest(x[i] - 3000, y[i] - 4000).fill(found),
    'ray, first hit': (i) => all.ray(x[i], y[i], Math.cos(i), Math.sin(i)).except(ids[i]).moveNext(),
    'ray, swept and bounded': (i) => all.ray(x[i], y[i], 1, 0, reach[i], 0.5).fill(found),
  };
}

export function reads3({ world, ids, x, y, z, reach }: Game): Calls {
  const all = world.query();
  return {
    'sphere fill': (i) => all.sphere(x[i], y[i], z[i], reach[i]).fill(found),
    'box3 fill': (i) => all.box3(x[i], y[i], z[i], x[i] + reach[i], y[i] + reach[i], z[i] + reach[i]).fill(found),
    'nearest3 10': (i) => all.nearest3(x[i], y[i], z[i], 10).fill(found),
    'ray3, first hit': (i) => all.ray3(x[i], y[i], z[i], Math.cos(i), Math.sin(i), 0.1).except(ids[i]).moveNext(),
  };
}

export function writes({ world, units, ids, x, y, reach, stride }: Game): Calls {
  const all = world.query();
  let turn = 0;
  const step = () => ((++turn % 3) - 1) * stride;
  return {
    'set(id, number)': (i) => units.set(ids[i], 'hp', ++turn & 0xff),
    'set(id, string)': (i) => units.set(ids[i], 'name', ++turn & 1 ? 'goblin' : 'goblin chief'),
    'set(id, { x, y, hp })': (i) => units.set(ids[i], { x: x[i] + step(), y: y[i], hp: turn & 0xff }),
    move: (i) => world.move(ids[i], x[i] + step(), y[i]),
    'teleport and back': (i) => {
      world.move(ids[i], x[i + 1], y[i + 1]);
      world.move(ids[i], x[i], y[i]);
    },
    'spawn and despawn': (i) => world.despawn(units.spawn({ x: x[i], y: y[i], radius: 0.1, name: 'arrow' })),
    'commands: move, set, flush': (i) => {
      world.commands.move(ids[i], x[i] + step(), y[i]);
      world.commands.set(ids[i], 'hp', turn & 0xff);
      world.commands.flush();
    },
    'circle update': (i) =>
      all.circle(x[i], y[i], reach[i]).update(['hp'], ({ count, hp }) => {
        for (let n = 0; n < count; n++) hp[n] ^= 1;
      }),
    'observe, poll, dispose': (i) => {
      const observer = world.observe({ x: x[i], y: y[i], radius: reach[i] });
      observer.poll();
      observer.dispose();
    },
  };
}

/** Calls that visit the whole world, whose times are given for each entity. */
export function sweeps({ world, units }: Game): Calls {
  return {
    'table for...of, each': () => sum(units),
    'pairs, each': () => world.query().pairs(() => {}),
    'update and tick, each': () => {
      units.update(['x', 'vx'], ({ count, x, vx }) => {
        for (let n = 0; n < count; n++) x[n] += vx[n];
      });
      world.tick();
    },
  };
}
