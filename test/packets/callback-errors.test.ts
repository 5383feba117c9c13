import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { createTown } from './mirror.js';

test('a callback that throws costs no other entity its event, and apply throws the first error', () => {
  const { world, npcs, client } = createTown(3);
  const log: string[] = [];
  const replica = new Replica({
    onLeave() {
      throw new Error(`leave ${log.push('leave')}`);
    },
    onEnter: () => log.push('enter'),
    onChange: () => log.push('change'),
  });
  replica.apply(client.sync());
  log.length = 0;
  for (const id of [1, 2]) world.despawn(id);
  npcs.set(3, 'hp', 5);
  npcs.spawn({ x: 0, y: 0 });
  expect(() => replica.apply(client.sync())).toThrow('leave 1');
  expect(log).toEqual(['leave', 'leave', 'enter', 'change']);
});
