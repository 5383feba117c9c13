// How many players one core holds at 20 Hz: the meadow's own server, saved on disk, with bots on loopback sockets.
//
// The bots run in another process. The measure is the CPU time of the server's process, with all of its threads. Other
// work on the same core inflates it. Usage: npm run bench:players -- [players ...]

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openWorld } from 'hinterland/lmdb';
import { Random } from '../../docs/examples/common/random.js';
import { TICK_MS } from '../../docs/examples/common/rules.js';
import { Alone } from '../../docs/examples/ws-server/alone.js';
import { Game, WORLD_OPTIONS } from '../../docs/examples/ws-server/game/game.js';
import { NPC_COUNT } from '../../docs/examples/ws-server/process.js';
import { MeadowServer } from '../../docs/examples/ws-server/server.js';
import { MEADOW_REACH } from '../../docs/examples/ws-server/shared/rules.js';
import type { Order, Tally } from './bots.js';

const WARM_UP_TICKS = 60;
const TIMED_TICKS = 100;
/** Unless counts are given, it adds this many players at a time until a tick takes too long. */
const STRIDE = 100;

const counts = process.argv.slice(2).map(Number);
if (!counts.every((count, at) => Number.isInteger(count) && count > (counts[at - 1] ?? 0))) {
  console.error('Usage: npm run bench:players -- [players ...], in ascending order');
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'hinterland-players-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const world = await openWorld(folder, WORLD_OPTIONS);
const game = new Game(world);
game.create(NPC_COUNT);
game.wildlife.release(NPC_COUNT);
const alone = new Alone(game);
const server = new MeadowServer(alone);
const bots = fork(join(import.meta.dirname, 'bots.ts'), [await server.listen(0)]);
bots.on('exit', (code) => code !== 0 && process.exit(1));
const random = new Random(1);
const placed = new Set<number>();

/** A tick, and then each bot's answer to it. Waiting for them keeps the load at one step a bot in every tick. */
async function tick(order: Order): Promise<Tally> {
  const dueAt = performance.now() + TICK_MS;
  alone.tick();
  bots.send(order);
  const [tally] = await once(bots, 'message');
  await new Promise((resolve) => setTimeout(resolve, Math.max(dueAt - performance.now(), 0)));
  return tally;
}

/** Returns the CPU time of a tick, in milliseconds. */
async function measure(players: number): Promise<number> {
  while ((await tick({ players })).playing < players);
  for (const id of [...game.players].filter((other) => !placed.has(other))) {
    world.teleport(id, random.offset(MEADOW_REACH));
    placed.add(id);
  }
  for (let ticks = 0; ticks < WARM_UP_TICKS; ticks++) await tick({ players });

  const [cpuBefore, before] = [process.cpuUsage(), world.stats()];
  let tally: Tally = { playing: 0, seen: 0 };
  for (let ticks = 0; ticks < TIMED_TICKS; ticks++) tally = await tick({ players });
  const [{ user, system }, after] = [process.cpuUsage(cpuBefore), world.stats()];
  const packets = after.packets - before.packets;
  if (tally.playing !== players || packets !== players * TIMED_TICKS) throw new Error('Some bots were dropped.');

  const tickMs = (user + system) / 1000 / TIMED_TICKS;
  const [seen, bytes] = [tally.seen / players, (after.packetBytes - before.packetBytes) / packets].map(Math.round);
  console.log(`${players} players: ${tickMs.toFixed(1)} ms of CPU a tick, ${seen} in view, ${bytes} bytes a packet`);
  return tickMs;
}

let held = 0;
for (let round = 0; round < (counts.length || Infinity); round++) {
  const players = counts[round] ?? (round + 1) * STRIDE;
  if ((await measure(players)) > TICK_MS) break;
  held = players;
}
console.log(`Of these, one core holds ${held} players at 20 Hz, among ${NPC_COUNT.toLocaleString('en')} moving NPCs.`);
await server.close();
bots.disconnect();
await world.close();
