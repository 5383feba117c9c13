// The server sends a Welcome as JSON, and then binary packets for a Replica. The client sends JSON.

import type { Vector } from '../common/vector.js';

export interface Welcome {
  /** Connecting to `/?token=...` resumes this player. */
  readonly token: string;
  readonly playerId: number;
  readonly worldSize: number;
  readonly worldReach: number;
}

/** A client acknowledges each packet once it has applied it. */
export type ClientMessage = { readonly type: 'ack' } | { readonly type: 'steer'; readonly heading: Vector };

/** What a packet holds of an entity: its geometry, and the fields that its table lists in `replicate`. */
export interface Body extends Vector {
  readonly id: number;
  readonly radius: number;
  readonly category: number;
  readonly caught?: number;
}
