// Each party has its own dungeon. It is a space that lasts while a player is in it.

import type { Space } from 'hinterland';
import { PLAYER } from '../../common/rules.js';
import { add, towards } from '../../common/vector.js';
import { PORTAL, STEALTH, WOLF } from '../shared/rules.js';
import type { Game, Player } from './game.js';
import { sendHome } from './players.js';

/** Where the portal stands, both in the meadow and in a dungeon. */
export const PORTAL_PLACE = { x: 0, y: -200 };
export const WOLF_XS = [-240, -120, 0, 120, 240];
const WOLF_SPEED = 4;
const WOLF_SIGHT = 200;
const TICKS_BETWEEN_BITES = 10;
const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity] as const;

export function buildPortal({ portals }: Game, space: Space): void {
  portals.spawn({ ...PORTAL_PLACE, radius: 24, category: PORTAL }, { space });
}

export function usePortal(game: Game, { id, x, y, party }: Player): void {
  const { world } = game;
  const space = world.spaceOf(id);
  if (world.query({ space, any: PORTAL }).circle(x, y, 0).count() === 0) return;
  if (space?.name === 'main') world.teleport(id, { space: world.space(`dungeon ${party}`), x: 0, y: -120 });
  else sendHome(game, id);
}

export function runDungeons(game: Game): void {
  const { world, host } = game;
  for (const space of world.spaces.filter(({ name }) => name !== 'main')) {
    const everything = (any: number) => world.query({ space, any }).box(...EVERYWHERE);
    if (everything(PLAYER).count() === 0) space.drop();
    else if (host.ownerAt(0, 0, space) === host.name) {
      if (everything(PORTAL).count() === 0) furnish(game, space);
      for (const wolf of everything(WOLF).toArray()) hunt(game, space, wolf);
    }
  }
}

function furnish(game: Game, space: Space): void {
  buildPortal(game, space);
  game.monsters.spawnMany({ x: WOLF_XS, y: 140, radius: 14, category: WOLF, hp: 50 }, { space });
}

/** A wolf runs at the nearest player that it can see, and bites. */
function hunt({ world, monsters, host }: Game, space: Space, id: number): void {
  const wolf = monsters.get(id);
  const prey = world.query({ space, any: PLAYER, none: STEALTH });
  if (wolf === undefined || !prey.nearest(wolf.x, wolf.y, 1, WOLF_SIGHT).moveNext()) return;
  if (prey.current.distance > wolf.radius) monsters.set(id, add(wolf, towards(wolf, prey.current, WOLF_SPEED)));
  else if (world.ticks % TICKS_BETWEEN_BITES === 0) host.send(prey.current.id, { type: 'hurt', by: id, damage: 5 });
}
