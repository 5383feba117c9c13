// Names and parties. A look-up sees only one shard's entities, and players roam. So accounts stay with the registrar.

import type { Entity } from 'hinterland';
import type { News } from '../shared/protocol.js';
import type { Game } from './game.js';
import type { Message, Party } from './messages.js';
import { spawnPlayer } from './players.js';

export const ACCOUNT = {
  shape: 'none',
  /** Someone who plays alone is a party of one. */
  fields: { name: 'string', player: 'entity', party: 'u32', invitedTo: 'u32' },
  unique: ['name'],
  index: ['party'],
} as const;
type Account = Entity<typeof ACCOUNT>;

export const MAX_PARTY_SIZE = 5;

/** Handles a message to the registrar. */
export function register(game: Game, message: Message): void {
  if (message.type === 'logIn') logIn(game, message.name);
  const account = 'name' in message ? accountOf(game, message.name) : undefined;
  if (account === undefined) return;
  if (message.type === 'inviteToParty') invite(game, account, message.guest);
  else if (message.type === 'leaveParty') changeParty(game, account, newPartyNumber(game));
  else if (message.type === 'joinParty') {
    const size = game.accounts.findAll('party', account.invitedTo).length;
    if (size > 0 && size < MAX_PARTY_SIZE) changeParty(game, account, account.invitedTo);
    else tell(game, account, { type: 'notice', text: 'No party with room has invited you.' });
  }
}

function logIn(game: Game, name: string): void {
  const known = accountOf(game, name);
  const { player, party } = known ?? game.world.transaction(() => signUp(game, name));
  game.host.send(player, { type: 'enter', party: partyOf(game, party), isNew: known === undefined });
}

function signUp(game: Game, name: string): Pick<Account, 'player' | 'party'> {
  const account = { name, player: spawnPlayer(game, name), party: newPartyNumber(game) };
  game.accounts.spawn(account);
  return account;
}

function invite(game: Game, inviter: Account, name: string): void {
  const guest = accountOf(game, name);
  tell(game, inviter, { type: 'notice', text: guest ? `You invited ${name}.` : `Nobody is called ${name}.` });
  if (guest === undefined) return;
  game.accounts.set(guest.id, 'invitedTo', inviter.party);
  tell(game, guest, { type: 'invited', name: inviter.name });
}

function changeParty(game: Game, account: Account, number: number): void {
  game.accounts.set(account.id, { party: number, invitedTo: 0 });
  for (const party of [partyOf(game, account.party), partyOf(game, number)])
    for (const id of party.ids) game.host.send(id, { type: 'regroup', party });
}

function partyOf({ accounts }: Game, number: number): Party {
  const members = accounts.findAll('party', number).flatMap((id) => accounts.get(id) ?? []);
  return { number, ids: members.map(({ player }) => player), names: members.map(({ name }) => name) };
}

function newPartyNumber({ world }: Game): number {
  const number = Number(world.meta.get('parties') ?? 0) + 1;
  world.meta.set('parties', number);
  return number;
}

function accountOf({ accounts }: Game, name: string): Account | undefined {
  const id = accounts.find('name', name);
  return id === undefined ? undefined : accounts.get(id);
}

function tell({ host }: Game, { player }: Account, news: News): void {
  host.send(player, { type: 'tell', news });
}
