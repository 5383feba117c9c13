// A shard's view of its realm.

import type { Box, Realm } from './page/protocol.js';

/** What the viewer reads of a `Shard`. It is declared here, so that the viewer loads none of a realm's code. */
export interface ViewedShard {
  readonly name: string;
  readonly border: number;
  owns(id: number): boolean;
  plots(space: string): readonly (Box & { readonly owner: string })[];
}

/** JSON cannot hold an infinite side. */
const finite = (side: number): number => Math.min(Math.max(side, -Number.MAX_VALUE), Number.MAX_VALUE);

export function realmOf(shard: ViewedShard, space: string): Realm {
  const plots = shard.plots(space).map(({ owner, minX, minY, maxX, maxY }) => ({
    owner,
    minX: finite(minX),
    minY: finite(minY),
    maxX: finite(maxX),
    maxY: finite(maxY),
  }));
  return { shard: shard.name, border: shard.border, plots };
}
