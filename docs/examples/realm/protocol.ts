import type { Vector } from '../common/vector.js';

/** New players knock at the realm's first entity, which has no place and stays on the first shard. */
export const GATE = 1;

/** What the gateway sends to the gate, or to a player. */
export type Input =
  | { readonly type: 'join'; readonly token: string }
  | { readonly type: 'steer'; readonly heading: Vector }
  | { readonly type: 'quit'; readonly token: string };
