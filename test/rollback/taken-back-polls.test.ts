import { World } from 'hinterland';
import { expect, test } from 'vitest';

test.each(['stays', 'leaves'])('a poll that throws keeps the life of an entity that %s apart from another', (fate) => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const observer = world.observe({ x: 0, y: 0, radius: 9 });
  const [reborn, same] = [units.spawn({ x: 0, y: 0 }), units.spawn({ x: 2, y: 0 })];
  const snapshot = world.snapshot();
  world.despawn(reborn);
  units.spawn({ id: reborn, x: 1, y: 0 });
  observer.poll();
  if (fate === 'leaves') for (const id of [reborn, same]) world.move(id, 100, 0);
  const refuse = () => {
    throw new Error('the socket is closed');
  };
  expect(() => observer.poll(refuse)).toThrow('the socket is closed');
  world.restore(snapshot);
  expect(observer.poll()).toEqual({ entered: [reborn], left: [reborn], changed: [same] });
});
