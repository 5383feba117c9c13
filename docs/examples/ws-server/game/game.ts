import type { Entity, World } from 'hinterland';
import { PLANT, PLAYER } from '../../common/rules.js';
import { Wildlife } from '../../common/wildlife.js';
import type { News } from '../shared/protocol.js';
import { CHARACTER, MEADOW_REACH, MONSTER, STEALTH } from '../shared/rules.js';
import { ACCOUNT, register } from './accounts.js';
import { hurtMonster, hurtPlayer, shoot } from './combat.js';
import { buildPortal, runDungeons } from './dungeons.js';
import type { Host } from './host.js';
import { type Message, REGISTRAR } from './messages.js';
import { countTick, enter, regroup, step } from './players.js';
import { accept, addToBag, offer, sell } from './trade.js';

export type Player = Entity<typeof CHARACTER>;

export const WORLD_OPTIONS = { cellSize: 256 };

/** The tables, the tick, and which rule handles which message. It knows nothing of sockets or shards. */
export class Game {
  /** Set it before the first tick. */
  host!: Host;
  readonly accounts;
  readonly players;
  readonly monsters;
  readonly portals;
  readonly wildlife;
  private readonly registrars;

  constructor(readonly world: World) {
    this.registrars = world.table('registrar', { shape: 'none' });
    this.accounts = world.table('account', ACCOUNT);
    this.players = world.table('player', CHARACTER);
    this.monsters = world.table('monster', MONSTER);
    this.portals = world.table('portal', PLANT);
    this.wildlife = new Wildlife(world, MEADOW_REACH);
  }

  /** Makes what is saved, unless an earlier run has. In a realm, only the first shard calls it. */
  create(npcCount: number): void {
    if (this.world.has(REGISTRAR)) return;
    this.registrars.spawn({ id: REGISTRAR });
    this.wildlife.plantGroves(npcCount / 40);
    buildPortal(this, this.world.space('main'));
  }

  /** The host delivers messages and sends packets around the `world.tick()` that follows. */
  update(): void {
    countTick(this);
    this.wildlife.wander();
    this.wildlife.catchFireflies((id) => addToBag(this, id, { good: 'fireflies', count: 1 }));
    runDungeons(this);
  }

  /** A message for an entity that this process owns. */
  receive(id: number, message: Message): void {
    const player = this.players.get(id);
    if (id === REGISTRAR) register(this, message);
    else if (player === undefined) message.type === 'hurt' && hurtMonster(this, id, message);
    else {
      this.affect(player, message);
      if (this.world.spaceOf(id) !== undefined) this.act(player, message);
    }
  }

  /** Sends news to one player of this process, if it is logged in. */
  tell({ name }: Player, news: News): void {
    const to = this.host.observer(name);
    if (to !== undefined) this.world.emit({ to }, news.type, news);
  }

  /** Sends news to all who see the player. */
  announce({ id }: Player, news: News): void {
    this.world.emit({ from: id }, news.type, news);
  }

  /** These reach a player who has logged out, too. */
  private affect(player: Player, message: Message): void {
    if (message.type === 'enter') enter(this, player, message);
    else if (message.type === 'regroup') regroup(this, player, message.party);
    else if (message.type === 'tell') this.tell(player, message.news);
    else if (message.type === 'pay') sell(this, player, message.deal);
    else if (message.type === 'receive') {
      addToBag(this, player.id, message.stack);
      this.tell(player, { type: 'notice', text: message.text });
    }
  }

  private act(player: Player, message: Message): void {
    const { players, host } = this;
    const { id, name, category } = player;
    if (message.type === 'step') step(this, player, message);
    else if (message.type === 'ack') players.set(id, 'idle', 0);
    else if (message.type === 'shoot') shoot(this, player, message);
    else if (message.type === 'hurt') hurtPlayer(this, player, message);
    else if (message.type === 'sneak') players.set(id, 'category', PLAYER | (~category & STEALTH));
    else if (message.type === 'say') this.announce(player, { type: 'said', name, text: message.text });
    else if (message.type === 'offer') offer(this, player, message.deal);
    else if (message.type === 'accept') accept(this, player, message.deal);
    else if (message.type === 'invite') host.send(REGISTRAR, { type: 'inviteToParty', name, guest: message.name });
    else if (message.type === 'join') host.send(REGISTRAR, { type: 'joinParty', name });
    else if (message.type === 'leave') host.send(REGISTRAR, { type: 'leaveParty', name });
  }
}
