import type { World } from '../../world/world.js';
import type { Wire } from '../realm/wire.js';
import type { Ledger } from './ledger.js';
import type { Links } from './links.js';
import type { Membership } from './membership.js';

/** What the parts of one shard share. */
export interface Context {
  readonly name: string;
  readonly world: World;
  readonly wire: Wire;
  readonly ledger: Ledger;
  readonly links: Links;
  readonly membership: Membership;
  /** How many exchanges have run. Each tick has one, and so do some pulses while land moves and no tick comes. */
  readonly steps: number;
  /** Runs work whose failure must not stop an exchange, and keeps its error for the game. */
  guard(work: () => void): void;
}
