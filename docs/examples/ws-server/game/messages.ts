import type { Action, Deal, News, Stack } from '../shared/protocol.js';

/** The id of the entity that keeps the accounts and parties. It has no place, so it stays in one process. */
export const REGISTRAR = 1;

export interface Party {
  readonly number: number;
  readonly ids: number[];
  readonly names: string[];
}

export type RegistrarMessage =
  | { type: 'logIn'; name: string }
  | { type: 'inviteToParty'; name: string; guest: string }
  | { type: 'joinParty'; name: string }
  | { type: 'leaveParty'; name: string };

/** What one entity can do to a player or a monster. Clients cannot send these. */
export type Effect =
  | { type: 'enter'; party: Party; isNew: boolean }
  | { type: 'regroup'; party: Party }
  | { type: 'tell'; news: News }
  | { type: 'hurt'; by: number; damage: number }
  | { type: 'pay'; deal: Deal }
  | { type: 'receive'; stack: Stack; text: string };

/** Everything that happens to an entity is a message to it, so it may live in any process. */
export type Message = Action | Effect | RegistrarMessage;
