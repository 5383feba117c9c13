import { PLAYER, TREE } from '../../common/rules.js';
import { add, lengthOf, type Vector, withLength } from '../../common/vector.js';
import { HISTORY, MAX_HP, SHOT_RANGE, WOLF } from '../shared/rules.js';
import type { Game, Player } from './game.js';
import { sendHome } from './players.js';

export const SHOT_DAMAGE = 25;
export const RELOAD_TICKS = 8;

type Blow = { by: number; damage: number };

/** Judges a shot against the world as the shooter's client drew it, at `tick`. */
export function shoot(game: Game, player: Player, { heading, tick }: { heading: Vector; tick: number }): void {
  const { world, players, host } = game;
  const { id, x, y } = player;
  if (player.reload > 0 || lengthOf(heading) === 0) return;
  // Shooting ends stealth.
  players.set(id, { reload: RELOAD_TICKS, category: PLAYER });

  // Each shard counts its own ticks. A client's tick is not to be trusted, so it is clamped to the history.
  const view = host.observer(player.name);
  const offset = view !== undefined && 'tickOffset' in view ? view.tickOffset : 0;
  const past = Math.min(Math.max(tick - offset, world.ticks - HISTORY, 0), world.ticks);
  const ray = world.query({ space: world.spaceOf(id), any: PLAYER | WOLF | TREE });
  const hit = ray.at(past).ray(x, y, heading.x, heading.y, SHOT_RANGE).except(id).moveNext() ? ray.current : undefined;
  const to = add(player, withLength(heading, hit?.distance ?? SHOT_RANGE));
  const target = hit?.id;
  game.announce(player, { type: 'shot', from: { x, y }, to });

  if (target === undefined || game.wildlife.trees.get(target) || players.get(target, 'party') === player.party) return;
  // The target may belong to another shard, so the damage is a message.
  host.send(target, { type: 'hurt', by: id, damage: SHOT_DAMAGE });
}

export function hurtPlayer(game: Game, player: Player, { damage }: Blow): void {
  const isDown = player.hp <= damage;
  game.players.set(player.id, 'hp', isDown ? MAX_HP : player.hp - damage);
  if (!isDown) return;
  sendHome(game, player.id);
  game.tell(player, { type: 'notice', text: 'You were knocked out, and woke up at home.' });
}

export function hurtMonster({ world, monsters, host }: Game, id: number, { by, damage }: Blow): void {
  const hp = (monsters.get(id, 'hp') ?? 0) - damage;
  if (hp > 0) monsters.set(id, 'hp', hp);
  else if (world.despawn(id))
    host.send(by, { type: 'receive', stack: { good: 'gems', count: 1 }, text: 'The wolf dropped a gem.' });
}
