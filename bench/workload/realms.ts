// Walkers on square plots of land, in plain worlds or in the shards of a realm.
import type { Observer, World } from 'hinterland';
import { joinRealm, memoryTransport, type Shard, type ShardOptions } from 'hinterland/shards';

export const CELL = 64;
export const TICK_MS = 50;
/** A walker has this much land, so a view of `SIGHT` holds about 150. */
const AREA = 128;
const SIGHT = 78;
/** In units a tick: 4 a second at most. */
const SPEED = 0.2;

const WALKER = { shape: 'circle', fields: { vx: 'f32', vy: 'f32', hp: 'u16' }, replicate: ['hp'] } as const;

/** Spreads the numbers from 0 evenly over [0, 1). */
const spread = (index: number, step: number): number => (index * step) % 1;

/** The side of a plot for that many walkers, in whole cells. */
export const sideFor = (walkers: number): number => Math.round(Math.sqrt(walkers * AREA) / CELL) * CELL;

export class Herd {
  readonly walkers;
  private readonly observers: Observer[] = [];

  constructor(readonly world: World) {
    this.walkers = world.table('walker', WALKER);
  }

  /** Fills a plot with walkers, and with players who look from fixed points. */
  populate(column: number, row: number, count: number, players: number): void {
    const side = sideFor(count);
    const xOf = (index: number): number => (column + spread(index, 0.754877666)) * side;
    const yOf = (index: number): number => (row + spread(index, 0.569840291)) * side;
    const list = (of: (index: number) => number): number[] => Array.from({ length: count }, (_, index) => of(index));
    const velocity = (step: number): number[] => list((index) => (spread(index, step) * 2 - 1) * SPEED);
    this.walkers.spawnMany({ x: list(xOf), y: list(yOf), vx: velocity(Math.SQRT2), vy: velocity(Math.PI) });
    for (let player = 0; player < players; player++)
      this.observers.push(this.world.observe({ x: xOf(player), y: yOf(player), radius: SIGHT }));
  }

  tick(): void {
    this.walkers.advance({ x: 'vx', y: 'vy' }, 1);
    this.world.tick();
    this.world.encode(this.observers);
  }
}

/** Gives each herd's world a plot, `columns` to a row. */
export async function joinAll(
  herds: readonly Herd[],
  columns: number,
  side: number,
  options: Partial<ShardOptions>,
): Promise<Shard[]> {
  const transport = memoryTransport();
  const shards: Shard[] = [];
  const rows = herds.length / columns;
  const edge = (at: number, count: number): number => (at === 0 ? -Infinity : at === count ? Infinity : at * side);
  for (const [at, { world }] of herds.entries())
    shards.push(await joinRealm(world, { realm: 'bench', name: `shard ${at}`, transport, ...options }));
  for (const [at, shard] of shards.entries()) {
    const [x, y] = [at % columns, Math.floor(at / columns)];
    await shard.claim({
      minX: edge(x, columns),
      minY: edge(y, rows),
      maxX: edge(x + 1, columns),
      maxY: edge(y + 1, rows),
    });
  }
  return shards;
}
