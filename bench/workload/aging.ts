// Ages a world by 1,000 ticks of motion and churn. It ends with exactly the entities that a fresh load would hold,
// so both can be checked against the same peers.
import type { TableHandle, World } from 'hinterland';
import { elapsedMs } from '../harness/race.js';
import { idOf } from '../harness/tally.js';
import type { Crowd } from './crowd.js';
import { Random } from './random.js';
import { AGING, TICK_SECONDS } from './settings.js';

/** A table's columns, with a value for each entity of a crowd. */
export type Columns = Record<string, Float64Array | Float32Array>;
type Batch = Record<string, Float64Array> & { count: number };

/** A table of any shape, whose column names are known only at run time. */
export interface AnyTable {
  spawn(values: Record<string, number>): number;
  spawnMany(columns: Columns): unknown;
  update(names: string[], visit: (batch: Batch) => void): void;
}

const after = (ticks: number, values: Columns[string], velocity: Float32Array): Float64Array =>
  Float64Array.from(values, (value, i) => value + velocity[i] * TICK_SECONDS * ticks);

/** Where the crowd is once it has aged. */
export function drifted(crowd: Crowd): Crowd {
  return { ...crowd, x: after(AGING.ticks, crowd.x, crowd.vx), y: after(AGING.ticks, crowd.y, crowd.vy) };
}

/**
 * Fills an empty table with entities that then move at the crowd's velocities, and end at `final`. On the way, each is
 * despawned for a while, and comes back under its old id. Returns how many milliseconds each `tick()` took.
 */
export function loadAged(world: World, handle: TableHandle, final: Columns, crowd: Crowd): number[] {
  const table = handle as unknown as AnyTable;
  const { size, vx, vy } = crowd;
  const velocities: Record<string, Float32Array> = { x: vx, minX: vx, maxX: vx, y: vy, minY: vy, maxY: vy };
  const names = Object.keys(final);
  const moving = names.filter((name) => name in velocities);
  const start = Object.fromEntries(moving.map((name) => [name, after(-AGING.ticks, final[name], velocities[name])]));
  table.spawnMany({ ...final, ...start });

  const order = new Random(size).order(size);
  const edge = (tick: number): number => Math.floor((size * Math.max(tick, 0)) / (AGING.ticks - AGING.ticksAbsent));
  const despawnedIn = (tick: number): Int32Array => order.subarray(edge(tick - 1), edge(tick));
  const respawn = (i: number, ticksLeft: number): void => {
    const values: Record<string, number> = { id: idOf(i) };
    for (const name of names) values[name] = final[name][i] - (velocities[name]?.[i] ?? 0) * TICK_SECONDS * ticksLeft;
    table.spawn(values);
  };
  const step = (batch: Batch): void => {
    const { count, id } = batch;
    for (const name of moving) {
      const [column, velocity] = [batch[name], velocities[name]];
      for (let n = 0; n < count; n++) column[n] += velocity[id[n] - 1] * TICK_SECONDS;
    }
  };
  // The last step writes the final values, to remove the rounding errors of the others.
  const lastStep = (batch: Batch): void => {
    for (const name of moving) for (let n = 0; n < batch.count; n++) batch[name][n] = final[name][batch.id[n] - 1];
  };

  const tickMs: number[] = [];
  for (let tick = 1; tick <= AGING.ticks; tick++) {
    table.update(moving, tick < AGING.ticks ? step : lastStep);
    for (const i of despawnedIn(tick)) world.despawn(idOf(i));
    for (const i of despawnedIn(tick - AGING.ticksAbsent)) respawn(i, AGING.ticks - tick);
    // Timed directly, because mitata drops outliers.
    tickMs.push(elapsedMs(() => world.tick()));
  }
  return tickMs;
}
