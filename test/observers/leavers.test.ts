// An observer must name those that it saw leave, whatever has happened to their slots since.
import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { READERS, watch } from './support.js';

function crowdOf(count: number) {
  const world = new World();
  const npcs = world.table('npc', { shape: 'circle' });
  const spawn = () => npcs.spawn({ x: 10, y: 10 });
  return { world, spawn, ids: times(count, spawn) };
}

describe.each(READERS)('%s', (reader) => {
  test.each([3, 40])('a leaver of %i is named after another has come and gone in its slot', async (count) => {
    const { world, spawn, ids } = crowdOf(count);
    const { look } = await watch(reader, world, { x: 0, y: 0, radius: 50 });
    await look();
    for (const id of ids.splice(-2)) world.despawn(id);
    for (const passer of times(2, spawn)) world.despawn(passer);
    // A read in between gives the next spawn a later stamp.
    world.query().circle(0, 0, 1).count();
    const newcomer = spawn();
    expect(await look()).toEqual([...ids, newcomer]);
  });

  test('leavers are named after their cluster has been replaced by a smaller one', async () => {
    const { world, spawn, ids } = crowdOf(40);
    const { look } = await watch(reader, world, { x: 0, y: 0, radius: 50 });
    await look();
    for (const id of ids) world.despawn(id);
    const newcomer = spawn();
    expect(await look()).toEqual([newcomer]);
  });
});
