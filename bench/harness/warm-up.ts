import { World } from 'hinterland';
import { do_not_optimize } from 'mitata';
import { makeCrowd } from '../workload/crowd.js';
import { boundsOf } from '../workload/worlds.js';

const ENTITIES = 1000;
const TICKS = 40;
const QUERIES_PER_TICK = 25;

/** Uses every shape and precision once, so that V8 does not specialise the engine for a suite's only table. */
export function warmEngine(): void {
  const crowd = makeCrowd('clumped', ENTITIES);
  const { x, y, z, radius, vx } = crowd;
  const { minX, minY, minZ, maxX, maxY, maxZ } = boundsOf(crowd);
  const world = new World();
  const tables = (['f64', 'f32'] as const).map((precision) => {
    const walkers = world.table(`walker ${precision}`, { shape: 'circle', precision, fields: { vx: 'f32' } });
    const birds = world.table(`bird ${precision}`, { shape: 'sphere', precision, fields: { hp: 'u16' } });
    const walls = world.table(`wall ${precision}`, { shape: 'box', precision, fields: { owner: 'entity' } });
    const crates = world.table(`crate ${precision}`, { shape: 'box3', precision });
    walkers.spawnMany({ x, y, radius, vx });
    birds.spawnMany({ x, y, z, radius, category: 2 });
    walls.spawnMany({ minX, minY, maxX, maxY, category: 4 });
    crates.spawnMany({ minX, minY, minZ, maxX, maxY, maxZ });
    return { walkers, birds, walls };
  });
  const cursors = [world.query(), world.query({ any: 6 })];
  const ids = new Float64Array(world.size);

  for (let tick = 0; tick < TICKS; tick++) {
    for (let i = tick * QUERIES_PER_TICK; i < (tick + 1) * QUERIES_PER_TICK; i++) {
      const { walkers, birds, walls } = tables[i % tables.length];
      const cursor = cursors[tick % cursors.length];
      cursor.box(minX[i], minY[i], maxX[i] + 20, maxY[i] + 20).fill(ids);
      cursor.box3(minX[i], minY[i], minZ[i], maxX[i] + 20, maxY[i] + 20, maxZ[i] + 20).count();
      cursor.circle(x[i], y[i], 10.5).fill(ids);
      cursor.sphere(x[i], y[i], z[i], 5.5);
      while (cursor.moveNext()) do_not_optimize(cursor.current.id);
      const spawned = [
        walkers.spawn({ x: x[i], y: y[i] }),
        birds.spawn({ x: x[i], y: y[i], z: z[i], hp: i }),
        walls.spawn({ minX: minX[i], minY: minY[i], maxX: maxX[i], maxY: maxY[i] }),
      ];
      for (const id of spawned) world.move(id, y[i], x[i]);
      for (const id of spawned) world.despawn(id);
    }
    for (const { walkers, birds } of tables) {
      walkers.update(['x', 'vx'], (batch) => {
        for (let i = 0; i < batch.count; i++) batch.x[i] += batch.vx[i];
      });
      birds.update(['z'], (batch) => {
        for (let i = 0; i < batch.count; i++) batch.z[i] += 0.25;
      });
    }
    world.tick();
  }
}
