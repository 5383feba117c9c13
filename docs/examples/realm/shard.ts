import { openWorld } from 'hinterland/lmdb';
import { joinRealm, type RealmOptions, type Shard } from 'hinterland/shards';
import { Game, WORLD_OPTIONS } from '../ws-server/game/game.js';
import type { Message } from '../ws-server/game/messages.js';
import { everyTick, NPC_COUNT, pathOf } from '../ws-server/process.js';
import { MEADOW_REACH } from '../ws-server/shared/rules.js';

/** Each shard's strip of the meadow. The middle one founds the realm. It is narrow, so a short walk crosses a border. */
export const STRIPS = {
  middle: { minX: -256, maxX: 256 },
  west: { minX: -MEADOW_REACH, maxX: -256 },
  east: { minX: 256, maxX: MEADOW_REACH },
};
export type ShardName = keyof typeof STRIPS;
export const SHARD_NAMES = Object.keys(STRIPS) as ShardName[];

/** Makes a game a shard of the realm, and takes its land. */
export async function joinAs(name: ShardName, game: Game, realm: RealmOptions): Promise<Shard<Message>> {
  const shard = await joinRealm<Message>(game.world, {
    ...realm,
    name,
    // A little further than a player sees.
    border: 360,
    onMessage: (id, message) => game.receive(id, message),
  });
  game.host = shard;
  await shard.claim({ ...STRIPS[name], minY: -Infinity, maxY: Infinity });
  return shard;
}

/** Runs a shard from its own directory. Resolves with a function that stops it. */
export async function runShard(name: ShardName, realm: RealmOptions): Promise<() => Promise<void>> {
  const world = await openWorld(pathOf(name), WORLD_OPTIONS);
  const game = new Game(world);
  const shard = await joinAs(name, game, realm);
  if (name === 'middle') game.create(NPC_COUNT);
  const { minX, maxX } = STRIPS[name];
  game.wildlife.release((NPC_COUNT * (maxX - minX)) / (2 * MEADOW_REACH), minX, maxX);

  const stopTicking = everyTick(() => {
    game.update();
    world.tick();
  });
  return async () => {
    stopTicking();
    await shard.leave();
    await world.close();
  };
}
