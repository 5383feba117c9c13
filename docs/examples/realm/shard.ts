import { join } from 'node:path';
import { openWorld } from 'hinterland/lmdb';
import { joinRealm, type RealmOptions } from 'hinterland/shards';
import { Meadow } from '../common/meadow.js';
import { SIGHT, TICK_MS } from '../common/rules.js';
import type { Input } from './protocol.js';

const NPCS = 9000;
/** The first shard founds the realm, and keeps what the others do not claim. */
export const LANDS = {
  middle: undefined,
  west: { minX: -Infinity, minY: -Infinity, maxX: -256, maxY: Infinity },
  east: { minX: 256, minY: -Infinity, maxX: Infinity, maxY: Infinity },
};
export type ShardName = keyof typeof LANDS;

/** Resolves once it has its land. */
export async function runShard(realm: RealmOptions, name: ShardName, folder: string): Promise<void> {
  const world = await openWorld(join(folder, name), { cellSize: 256 });
  const meadow = new Meadow(NPCS, world);
  const gates = world.table('gate', { shape: 'none' });

  function onMessage(id: number, input: Input): void {
    if (input.type === 'steer') meadow.steer(id, input.heading);
    else if (input.type === 'quit') {
      shard.observer(input.token)?.dispose();
      world.despawn(id);
    } else {
      const playerId = meadow.spawnPlayer();
      const observer = shard.observe(input.token, { follow: playerId, ...SIGHT });
      world.emit({ to: observer }, 'welcome', { playerId, worldSize: NPCS, worldReach: meadow.reach });
    }
  }

  function onArrive(id: number): void {
    if (world.tableOf(id) === meadow.players) console.log(`Player ${id} is now on the ${name} shard.`);
  }

  const shard = await joinRealm<Input>(world, { ...realm, name, border: SIGHT.leaveRadius, onMessage, onArrive });
  const land = LANDS[name];
  if (land !== undefined) await shard.claim(land);
  else {
    gates.spawn({});
    meadow.populate(NPCS);
  }
  setInterval(() => meadow.step(), TICK_MS);
}
