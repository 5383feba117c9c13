import { World } from 'hinterland';
import { startWorkers } from 'hinterland/workers';
import { expect, onTestFinished, test } from 'vitest';

test.each(['made', 'configured'])(
  'a follower stays where it was %s, whenever its worker hears of that',
  async (when) => {
    const world = new World();
    const units = world.table('unit', { shape: 'circle' });
    const [hero] = units.spawnMany({ x: [0, 0, 100, 200], y: 0 });
    const workers = await startWorkers(world, { threads: 1, tasks: new URL('./tasks.js', import.meta.url) });
    onTestFinished(() => workers.close());
    const [here, there] = [world, workers].map((owner) => owner.observe({ follow: hero, radius: 5 }));
    if (when === 'configured') {
      world.move(hero, 100, 0);
      for (const observer of [here, there]) observer.configure({ radius: 6 });
    }
    world.move(hero, 200, 0);
    // Polling another observer delivers the orders.
    const other = workers.observe({ x: 0, y: 0, radius: 1 });
    await world.share(() => workers.poll([other]));
    world.despawn(hero);
    const [{ entered }] = await world.share(() => workers.poll([there]));
    expect([...entered]).toEqual(here.poll().entered);
    expect([...entered]).toEqual([hero + (when === 'made' ? 1 : 2)]);
  },
);
