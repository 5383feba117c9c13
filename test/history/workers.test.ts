import { expect, test } from 'vitest';
import { expectRejection, workersFor } from '../workers/support.js';
import { race } from './support.js';

test("a worker's task reads ticks and shoots into the past, also after more ticks and a restore", async () => {
  const { world, ids, step } = race();
  const workers = await workersFor(world);
  const shoot = (tick: number) =>
    world.share(() =>
      workers.run('walk', {}, [
        ['at', tick],
        ['ray', tick * 10, -10, 0, 1],
      ]),
    );
  const snapshot = world.snapshot();
  expect(await shoot(4.5)).toEqual([ids, ids]);
  for (let tick = 0; tick < 6; tick++) step();
  world.move(ids[0], 0, 0);
  expect([await shoot(10.5), await shoot(14)]).toEqual(Array(2).fill([ids, ids]));
  expect(await world.share(() => workers.run('ticks'))).toEqual([14, 14]);
  await expectRejection(shoot(4.5), 'WORKER_FAILED', 'ticks 9 to 14');
  world.restore(snapshot);
  expect(await shoot(4.5)).toEqual([ids, ids]);
});
