// A move is packed relative to its cluster and its block of ids. These walk one step at a time over where that stops fitting.
import type { World } from 'hinterland';
import { expect, test } from 'vitest';
import { describeKinds } from '../support/fixture.js';
import { Client } from './mirror.js';

const CELL_SIZE = 2 ** 17;
const ANCHOR_STEPS = 2 ** 12;
const BLOCK_IDS = 2 ** 30;

const watch = (world: World) => new Client(world, world.observe({ x: 0, y: 0, radius: CELL_SIZE * 4 }));

describeKinds(({ shape, precision, setUp }) => {
  test('a replica follows an entity across a cell that is too wide for 16 bits of steps', () => {
    const { world, at } = setUp({ cellSize: CELL_SIZE });
    const id = world.table('walker', { shape, precision, positionStep: 1 }).spawn(at(1, 1) as never);
    const client = watch(world);
    const middle = CELL_SIZE / 2;
    for (let anchor = ANCHOR_STEPS; anchor < CELL_SIZE; anchor += ANCHOR_STEPS) {
      for (const place of [anchor - 1, anchor, anchor + 1]) {
        for (const [x, y] of [
          [place, middle + 2],
          [middle + 2, place],
        ]) {
          world.move(id, x, y);
          client.sync();
        }
      }
    }
    expect(client.events.changed).toEqual([id]);
  });

  test('neighbours on both sides of a block of ids each get their own move', () => {
    const { world, add } = setUp({ firstId: BLOCK_IDS - 2 });
    const ids = [add(1, 1), add(2, 2), add(3, 3), add(4, 4)];
    const client = watch(world);
    client.sync();
    for (const [index, id] of ids.entries()) world.move(id, index + 1.5, 5);
    client.sync();
    expect(client.events.changed.toSorted()).toEqual(ids);
  });
});
