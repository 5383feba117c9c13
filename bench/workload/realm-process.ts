// A process with some plots of walkers in a persistent world, alone or as one of two shards. Every option that a game
// need not set has its default. It answers each order of its parent's.
import { setImmediate, setTimeout } from 'node:timers/promises';
import { openWorld } from 'hinterland/lmdb';
import { joinRealm, type Shard } from 'hinterland/shards';
import { CELL, Herd, sideFor, TICK_MS } from './realms.js';

export interface Plan {
  readonly directory: string;
  /** Its plots: 0 is west of the border, and 1 is east of it. */
  readonly columns: readonly number[];
  /** On each plot. */
  readonly walkers: number;
  readonly players: number;
  /** Given to a shard. */
  readonly servers?: string;
}

/** The times are in milliseconds on a clock that all processes share. */
export interface Outcome {
  readonly cpuMs: number;
  readonly checkpoints: number;
  readonly ghosts: number;
  readonly bytesSent: number;
  /** `ticksOver` is for how many ticks the entity had been over the border. */
  readonly departures: { id: number; at: number; ticksOver: number }[];
  readonly arrivals: { id: number; at: number }[];
}

export type Order = { readonly op: 'populate' } | { readonly op: 'run'; ticks: number; isFlatOut: boolean };

/** The share of a plot's walkers that are within `border` of the other plot. */
const NEAR_BORDER = 0.05;

const { directory, columns, walkers, players, servers }: Plan = JSON.parse(process.argv[2]);
const side = sideFor(walkers);
const world = await openWorld(directory, { cellSize: CELL });
const herd = new Herd(world);
const departures: Outcome['departures'] = [];
const arrivals: Outcome['arrivals'] = [];
const now = (): number => Number(process.hrtime.bigint()) / 1e6;

function onDepart(id: number): void {
  const { x, vx } = herd.walkers.get(id) as { x: number; vx: number };
  departures.push({ id, at: now(), ticksOver: Math.floor((x - side) / vx) });
}

async function join(): Promise<Shard> {
  const onArrive = (id: number): void => void arrivals.push({ id, at: now() });
  const name = columns[0] === 0 ? 'west' : 'east';
  const shard = await joinRealm(world, {
    realm: 'bench',
    name,
    servers,
    border: side * NEAR_BORDER,
    onArrive,
    onDepart,
  });
  if (name === 'east') await shard.claim({ minX: side, minY: -Infinity, maxX: Infinity, maxY: Infinity });
  return shard;
}

const shard = servers === undefined ? undefined : await join();

/** It ends with a checkpoint, so that none of its work is left for later. */
async function run(ticks: number, isFlatOut: boolean): Promise<Outcome> {
  const [cpu, checkpoints, bytesBefore] = [
    process.cpuUsage(),
    world.stats().checkpoints,
    shard?.stats().bytesSent ?? 0,
  ];
  for (let tick = 1, startedAt = now(); tick <= ticks; tick++) {
    herd.tick();
    await (isFlatOut ? setImmediate() : setTimeout(Math.max(startedAt + tick * TICK_MS - now(), 1)));
  }
  await world.checkpoint();
  const { user, system } = process.cpuUsage(cpu);
  const { ghosts = 0, bytesSent = 0 } = shard?.stats() ?? {};
  return {
    cpuMs: (user + system) / 1000,
    checkpoints: world.stats().checkpoints - checkpoints,
    ghosts,
    bytesSent: bytesSent - bytesBefore,
    departures: departures.splice(0),
    arrivals: arrivals.splice(0),
  };
}

process.on('message', async (order: Order) => {
  if (order.op === 'populate') for (const column of columns) herd.populate(column, 0, walkers, players);
  process.send?.(order.op === 'run' ? await run(order.ticks, order.isFlatOut) : 'done');
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
