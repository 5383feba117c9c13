// Logging in and out, what a player is sent, and walking.

import { Random } from '../../common/random.js';
import { PLAYER, SIGHT } from '../../common/rules.js';
import type { Vector } from '../../common/vector.js';
import { MAX_HP, STEALTH, walk } from '../shared/rules.js';
import { usePortal } from './dungeons.js';
import type { Game, Player } from './game.js';
import type { Party } from './messages.js';

/** The byte budget: no packet is larger. In a crowd, the nearest entities and those that have waited longest go first. */
export const MAX_PACKET_BYTES = 1200;
/** A player whose client has been silent for this many ticks is logged out. */
export const PATIENCE = 200;
/** Steps that were held up on the network may arrive together, but no more than this many. */
export const MAX_STAMINA = 10;

const random = new Random(1);

export function spawnPlayer({ players }: Game, name: string): number {
  return players.spawn({ ...random.offset(60), radius: 10, category: PLAYER, name, hp: MAX_HP, coins: 10 });
}

export function sendHome({ world }: Game, id: number): void {
  world.teleport(id, { space: world.space('main'), ...random.offset(60) });
}

export function enter(game: Game, player: Player, { party, isNew }: { party: Party; isNew: boolean }): void {
  const { id, name } = player;
  game.world.unpark(id);
  game.players.set(id, 'idle', 0);
  game.host.observe(name, { follow: id, owns: [id], ...SIGHT, none: STEALTH, maxBytes: MAX_PACKET_BYTES });
  game.tell(player, { type: 'welcome', isNew });
  regroup(game, player, party);
}

/** A party sees its members' health, and sees them when they sneak. */
export function regroup(game: Game, player: Player, { number, ids, names }: Party): void {
  game.players.set(player.id, 'party', number);
  game.host.observer(player.name)?.configure({ group: ids });
  game.tell(player, { type: 'party', names });
}

export function step(game: Game, player: Player, { number, heading }: { number: number; heading: Vector }): void {
  const { id, stamina } = player;
  // A refused step is confirmed too, so the client stops predicting it.
  game.players.set(id, 'lastStep', number);
  if (stamina === 0) return;
  const place = walk(player, heading, game.world.spaceOf(id)?.name);
  game.players.set(id, { ...place, stamina: stamina - 1 });
  usePortal(game, { ...player, ...place });
}

/** Runs the players' timers. They are fields, so they go with a player to another shard. */
export function countTick(game: Game): void {
  const silent: number[] = [];
  game.players.update(['stamina', 'reload', 'idle'], ({ count, id, stamina, reload, idle }) => {
    for (let i = 0; i < count; i++) {
      stamina[i] = Math.min(stamina[i] + 1, MAX_STAMINA);
      reload[i] = Math.max(reload[i] - 1, 0);
      if (++idle[i] > PATIENCE) silent.push(id[i]);
    }
  });
  for (const id of silent) logOut(game, id);
}

/** A parked player is out of sight, but keeps its id and still gets its messages. */
function logOut(game: Game, id: number): void {
  game.host.observer(game.players.get(id, 'name') ?? '')?.dispose();
  if (game.world.spaceOf(id)?.name !== 'main') sendHome(game, id);
  game.world.park(id);
}
