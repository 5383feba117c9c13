// How much memory a world holds for nothing, to the byte.
//
// An emptied world keeps things that depend on its past: spare cluster headers, hash maps too small to be worth
// shrinking, and cluster lists and filing nodes for its busiest moment. So it is first made busier than play makes it,
// always in the same way. That leaves all four the same every time, and any other byte is a leak.
import assert from 'node:assert/strict';
import type { World } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { Cluster } from '../../storage/layout/clusters.js';
import { geometryAround } from '../support/bodies.js';
import { times } from '../support/lists.js';
import type { TableSpec } from '../support/oracle.js';
import { flush } from './operations/commands.js';
import { despawnPlaceless } from './operations/placeless.js';
import { despawn } from './operations/writes.js';
import type { Simulation } from './simulation.js';

const REMEMBERED_DEAD = 200;
const SCATTERED_SIDE = 32;
/** Too far apart to share a merged cell. */
const SCATTERED_GAP_CELLS = 2 ** 13;
const CROWD_SIDE = 200;

const scattered = (step: number): number => step * SCATTERED_GAP_CELLS;
/** Each group of 2 x 2 bodies becomes a merged cell. */
const inGroups = (step: number): number => -scattered(1 + (step >> 1)) + (step & 1);

/** A square of bodies, with lengths in cells. */
function spawnSquare(
  simulation: Simulation,
  table: TableSpec,
  side: number,
  cellsAt: (step: number) => number,
  half: number,
): Float64Array {
  const { cellSize } = simulation.scene;
  const halves = times(3, () => half * cellSize);
  const place = (step: number) => cellsAt(step) * cellSize;
  const rows = times(side * side, (index) =>
    geometryAround(table.shape, [place(index % side), place(Math.floor(index / side)), 0], halves),
  );
  const columns = Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]);
  return simulation.table(table).spawnMany(Object.fromEntries(columns));
}

/** Despawns everything, one entity at a time, and drops the spaces. */
export async function empty(simulation: Simulation): Promise<void> {
  flush(simulation);
  despawnPlaceless(simulation);
  for (const entity of [...simulation.oracle.entities.values()]) despawn(simulation, entity);
  for (const space of simulation.world.spaces.slice(1)) space.drop();
  Object.assign(simulation.oracle, { spaces: ['main'], space: 'main' });
  simulation.deadIds = simulation.deadIds.slice(-REMEMBERED_DEAD);
  simulation.notes = [];
  await settle(simulation.world);
}

async function settle(world: World): Promise<void> {
  await (world as Partial<PersistentWorld>).checkpoint?.();
  world.tick();
  world.validate();
}

/** The world must be empty. */
export async function idleBytes(simulation: Simulation): Promise<number> {
  const { world, generate } = simulation;
  // Play goes on from the heap that it left, rather than from one full of free blocks.
  const snapshot = 'checkpoint' in world ? undefined : world.snapshot();
  const batches = [spawnSquare(simulation, generate.tables[0], CROWD_SIDE, (step) => (step + 0.5) / CROWD_SIDE, 0)];
  for (const table of generate.tables) {
    for (const half of [0, 1]) batches.push(spawnSquare(simulation, table, SCATTERED_SIDE, scattered, half));
    batches.push(spawnSquare(simulation, table, SCATTERED_SIDE * 2, (step) => inGroups(step) + 0.5, 0));
  }
  // The hidden spaces stay once they have been used.
  batches.push(simulation.items.spawnMany({ owner: new Float64Array(CROWD_SIDE ** 2) }));
  world.park(batches[0][0]);
  for (const ids of batches) for (const id of ids) world.despawn(id);
  await settle(world);
  // Under `repair: 0`, free headers never leave the upkeep queue, and wait there to be used again.
  const { usedBytes, pendingRepairs } = world.stats();
  const bytes = usedBytes - pendingRepairs * Cluster.words * Int32Array.BYTES_PER_ELEMENT;
  assert.ok(bytes > 0, `an idle world cannot hold ${bytes} bytes`);
  if (snapshot) world.restore(snapshot);
  return bytes;
}
