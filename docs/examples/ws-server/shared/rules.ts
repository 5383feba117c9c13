// What the server and its clients agree on: the tables, and how a player walks.

import type { ANIMAL, PLANT } from '../../common/rules.js';
import { add, type Vector, within, withLength } from '../../common/vector.js';

/** More categories, after those of the wildlife. */
export const WOLF = 1 << 5;
export const PORTAL = 1 << 6;
export const STEALTH = 1 << 7;

export const MAX_HP = 100;
export const SPEED = 8;
export const SHOT_RANGE = 250;
/** How many ticks back a shot may be judged: half a second. */
export const HISTORY = 10;
export const GOODS = ['coins', 'fireflies', 'gems'] as const;
export const SINGULAR = { coins: 'coin', fireflies: 'firefly', gems: 'gem' };

export const CHARACTER = {
  shape: 'circle',
  fields: {
    name: 'string',
    hp: 'u8',
    party: 'u32',
    coins: 'u32',
    fireflies: 'u32',
    gems: 'u32',
    /** The trade that it has offered and nobody has accepted yet. */
    offer: 'string',
    /** The number of its last step, for the client's prediction. */
    lastStep: 'u32',
    /** Steps that it may take now. It gains one in each tick. */
    stamina: 'u8',
    /** Ticks until it may shoot, and ticks since its client was heard. */
    reload: 'u8',
    idle: 'u16',
  },
  replicate: {
    category: 'all',
    name: 'all',
    hp: 'group',
    coins: 'owner',
    fireflies: 'owner',
    gems: 'owner',
    lastStep: 'owner',
  },
  history: HISTORY,
} as const;

export const MONSTER = {
  shape: 'circle',
  fields: { hp: 'u8' },
  replicate: ['category', 'hp'],
  history: HISTORY,
} as const;

/** The tables that a client can see. */
export interface Tables {
  player: typeof CHARACTER;
  monster: typeof MONSTER;
  npc: typeof ANIMAL;
  tree: typeof PLANT;
  portal: typeof PLANT;
}

export const MEADOW_REACH = 6000;
export const DUNGEON_REACH = 400;

/** A space is a square that reaches this far from the origin. */
export const reachOf = (space: string | undefined): number => (space === 'main' ? MEADOW_REACH : DUNGEON_REACH);

/** One step. The server takes it, and the client predicts it. A client chooses only the direction. */
export function walk(from: Vector, heading: Vector, space: string | undefined): Vector {
  const { x, y } = add(from, withLength(heading, SPEED));
  return { x: within(reachOf(space), x), y: within(reachOf(space), y) };
}
