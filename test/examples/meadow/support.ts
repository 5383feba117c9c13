import { setTimeout as sleep } from 'node:timers/promises';
import { World } from 'hinterland';
import { connectGateway, memoryTransport } from 'hinterland/shards';
import { expect, onTestFinished } from 'vitest';
import { lengthOf, subtract, towards, type Vector } from '../../../docs/examples/common/vector.js';
import { joinAs, SHARD_NAMES } from '../../../docs/examples/realm/shard.js';
import { Alone } from '../../../docs/examples/ws-server/alone.js';
import { Bot } from '../../../docs/examples/ws-server/client/bot.js';
import { Game, WORLD_OPTIONS } from '../../../docs/examples/ws-server/game/game.js';
import type { Door } from '../../../docs/examples/ws-server/game/host.js';
import { MeadowServer } from '../../../docs/examples/ws-server/server.js';
import { SPEED } from '../../../docs/examples/ws-server/shared/rules.js';

export interface Deployment {
  games: Game[];
  door: Door;
  tick(): void;
}

/** An empty meadow, but for its portal. */
export function alone(): Deployment {
  const game = new Game(new World(WORLD_OPTIONS));
  game.create(0);
  const door = new Alone(game);
  return { games: [game], door, tick: () => door.tick() };
}

/** The same meadow on three shards, in this process. */
export async function realm(): Promise<Deployment> {
  const options = { realm: 'meadow', transport: memoryTransport() };
  const games = SHARD_NAMES.map(() => new Game(new World(WORLD_OPTIONS)));
  for (const [index, name] of SHARD_NAMES.entries()) {
    const shard = await joinAs(name, games[index], options);
    onTestFinished(() => shard.leave());
  }
  games[0].create(0);
  const door = await connectGateway(options);
  onTestFinished(() => door.close());
  function tick() {
    for (const game of games) {
      game.update();
      game.world.tick();
    }
  }
  return { games, door, tick };
}

/** Drives bots against a server. `tick` lets one tick pass. */
export function botsAt(url: string, tick: () => Promise<unknown>) {
  async function until(condition: () => unknown) {
    for (const start = Date.now(); !condition(); await tick())
      if (Date.now() - start > 30_000) expect.fail(`never happened: ${condition}`);
  }

  async function join(name: string) {
    const bot = new Bot(url, name);
    onTestFinished(() => bot.connection.terminate());
    await until(() => bot.me);
    return bot;
  }

  /** Walks until the bot is there, or in another space. */
  async function walkTo(bot: Bot, place: Vector) {
    const { space } = bot;
    await until(() => {
      if (bot.space !== space) return true;
      if (lengthOf(subtract(place, bot.predicted)) > SPEED) bot.step(towards(bot.predicted, place, 1));
      return lengthOf(subtract(place, bot.me ?? bot.predicted)) <= SPEED + 0.1;
    });
  }

  const hears = (bot: Bot, text: string) => until(() => JSON.stringify(bot.news).includes(text));
  return { until, join, walkTo, hears };
}

/** A server on loopback that ticks when the test says so. */
export async function start(deployment: Deployment) {
  const { games } = deployment;
  const server = new MeadowServer(deployment.door);
  const url = await server.listen(0);
  onTestFinished(() => server.close());

  async function tick(count = 1) {
    for (let ticks = 0; ticks < count; ticks++) {
      deployment.tick();
      await sleep(2);
    }
  }
  const bots = botsAt(url, tick);
  /** The game that may write the entity. */
  const ownerOf = (id: number) => games.find(({ players }) => [...players].includes(id)) ?? expect.unreachable();

  async function joinAt(name: string, x: number, y: number) {
    const bot = await bots.join(name);
    await tick(15);
    ownerOf(bot.id).world.teleport(bot.id, { x, y });
    await bots.until(() => bot.me?.x === x && bot.me.y === y);
    await tick(15);
    return bot;
  }
  return { ...bots, games, server, url, tick, ownerOf, joinAt };
}
