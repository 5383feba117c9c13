import { World } from 'hinterland';
import { CELL_SIZE } from '../support/fixture.js';

export const RUNNER = { shape: 'circle', fields: { hp: 'u16', name: 'string' }, history: 5 } as const;

/** Three runners, at y = 0, 10 and 20. At the end of tick n they stand at x = 10 * n, up to tick 8. */
export function race(world = new World({ cellSize: CELL_SIZE })) {
  const runners = world.table('runner', RUNNER);
  const ids = [0, 10, 20].map((y) => runners.spawn({ x: 0, y, radius: 1, hp: 100, name: `lane ${y}` }));
  const step = () => {
    for (const [lane, id] of ids.entries()) world.move(id, (world.ticks + 1) * 10, lane * 10);
    world.tick();
  };
  for (let tick = 1; tick <= 8; tick++) step();
  const cursor = world.query();
  /** Shoots across the lanes. */
  const shoot = (tick: number | undefined, x: number) => cursor.at(tick).ray(x, -10, 0, 1);
  return { world, runners, ids, cursor, step, shoot };
}
