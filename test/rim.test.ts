import { World } from 'hinterland';
import { describe, expect, it } from 'vitest';

describe('an f32 body that rounding carries just past the rim of the world', () => {
  const cellSize = 0.3;
  const rim = cellSize * 2 ** 31;

  it.each(['direct', 'queued'])('keeps its z in a %s move, and the moves after it are made', (kind) => {
    const world = new World({ cellSize });
    const table = world.table('ball', { shape: 'sphere', precision: 'f32' });
    const high = table.spawn({ x: 0, y: 0, z: rim });
    const other = table.spawn({ x: 0, y: 0, z: 0 });
    const z = table.get(high, 'z');
    expect(z).toBeGreaterThan(rim);

    const writer = kind === 'direct' ? world : world.commands;
    writer.move(high, 5, 5);
    writer.move(other, 7, 7);
    world.tick();

    expect(table.get(high)).toMatchObject({ x: 5, y: 5, z });
    expect(table.get(other)).toMatchObject({ x: 7, y: 7, z: 0 });
    world.validate();
  });

  it('can be moved there, resized and spawned again', () => {
    const world = new World({ cellSize });
    const table = world.table('ball', { shape: 'circle', precision: 'f32' });
    const [first, second] = table.spawnMany({ x: [0, 0], y: 0 });
    const x = table.get(table.spawn({ x: rim, y: 0 }), 'x') ?? 0;

    world.move(first, rim, 0);
    world.moveMany([second], [rim], [0]);
    table.set(first, 'radius', 0.125);
    table.spawn({ x, y: 0 });

    expect([...table].map((id) => table.get(id, 'x'))).toEqual([x, x, x, x]);
    expect(() => world.move(first, rim + 0.001, 0)).toThrow('more than 2^31 cells');
    world.validate();
  });
});
