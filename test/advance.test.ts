import { type Schema, type Table, World } from 'hinterland';
import { expect, test } from 'vitest';
import { open, temporaryDirectory } from './persistence/support.js';
import { geometryAround } from './support/bodies.js';
import { CELL_SIZE, describeKinds, type Kind } from './support/fixture.js';
import { ascending, times } from './support/lists.js';
import { Random } from './support/random.js';
import { contentsOf, errorFrom, expectError, expectRefusal, untyped } from './support/refusals.js';

type Velocities = Record<string, string>;
type VelocityType = 'f32' | 'f64' | 'i16' | 'mixed';

const EDGE = CELL_SIZE * 2 ** 31;

/** A crowd, thin land and some giants. A third of them stand still, and no speed is above 100. */
function populate(world: World, { shape, precision }: Kind, type: VelocityType): Table<Schema> {
  const random = new Random(5);
  const [vx, vy, vz] = type === 'mixed' ? (['f32', 'f64', 'f32'] as const) : [type, type, type];
  const table = world.table<Schema>('unit', { shape, precision, fields: { vx, vy, vz } });
  const isWhole = type === 'i16' || type === 'mixed';
  for (let n = 0; n < 300; n++) {
    const span = n % 2 === 0 ? CELL_SIZE : CELL_SIZE * 20;
    const center = times(3, () => random.between(-span, span));
    const half = times(3, () => random.pick([0, 0.1, 3, CELL_SIZE / 2, n % 50 === 0 ? CELL_SIZE * 3 : 1]));
    const speed = () => (n % 3 === 0 ? 0 : isWhole ? random.integer(-100, 100) : random.between(-100, 100));
    table.spawn({ ...geometryAround(shape, center, half), vx: speed(), vy: speed(), vz: speed() });
  }
  world.tick();
  return table;
}

function advanceByUpdate(table: Table<Schema>, { columns }: Kind, velocities: Velocities, dt: number): void {
  table.update([...columns, ...Object.values(velocities)], (batch) => {
    for (const column of columns) {
      const velocity = velocities[column.slice(-1).toLowerCase()];
      for (let i = 0; velocity && i < batch.count; i++) batch[column][i] += batch[velocity][i] * dt;
    }
  });
}

const rowsOf = (table: Table<Schema>) => [...table].map((id) => table.get(id));

describeKinds((kind) => {
  const allAxes: Velocities = kind.dimensions === 3 ? { x: 'vx', y: 'vy', z: 'vz' } : { x: 'vx', y: 'vy' };

  test.each(['f32', 'f64', 'i16', 'mixed'] as const)('advance equals update to the bit, with %s velocities', (type) => {
    const [world, twin] = times(2, () => new World({ cellSize: CELL_SIZE }));
    const [table, expected] = [populate(world, kind, type), populate(twin, kind, type)];
    const observer = world.observe({ x: 0, y: 0, radius: 1e6 });
    observer.poll();
    for (const [step, dt] of [...times(8, () => 0.039), 0, -0.01, 1e-30, 1.7, 0.001, -30, 0.02].entries()) {
      const velocities = step % 4 === 3 ? { y: 'vx' } : allAxes;
      const before = new Map([...table].map((id) => [id, JSON.stringify(table.get(id))]));
      table.advance(velocities, dt);
      advanceByUpdate(expected, kind, velocities, dt);
      world.validate();
      if (step % 5 === 4) world.tick();

      expect(rowsOf(table)).toEqual(rowsOf(expected));
      expect(world.query().circle(9, -4, 14).toArray()).toEqual(twin.query().circle(9, -4, 14).toArray());
      const movers = [...table].filter((id) => JSON.stringify(table.get(id)) !== before.get(id));
      const { entered, left, changed } = observer.poll();
      expect([entered, left, ascending(changed)]).toEqual([[], [], movers]);
    }
  });

  test.each(['f32', 'f64'] as const)('a step to no valid place is refused as by update, with %s velocities', (type) => {
    for (const [x, vx, dt] of [
      [0, NaN, 0.01],
      [0, Infinity, 0.01],
      [0, -Infinity, 0],
      [0, 1e30, 1],
      [EDGE - 1, 2, 1],
    ]) {
      const world = new World({ cellSize: CELL_SIZE });
      const table = world.table<Schema>('unit', { shape: kind.shape, precision: kind.precision, fields: { vx: type } });
      table.spawn({ ...geometryAround(kind.shape, [x, 0, 0], [0, 0, 0]), vx: 0.5 });
      table.spawn({ ...geometryAround(kind.shape, [x, 0, 0], [0, 0, 0]), vx });
      const { code } = errorFrom(() => advanceByUpdate(table, kind, { x: 'vx' }, dt));
      expectRefusal(world, () => table.advance({ x: 'vx' }, dt), code);
    }
  });

  test.each(Object.values(allAxes))('a bad %s among good velocities is refused', (name) => {
    for (const type of ['f32', 'f64'] as const) {
      const world = new World({ cellSize: CELL_SIZE });
      const { shape, precision } = kind;
      const table = world.table<Schema>('unit', { shape, precision, fields: { vx: type, vy: type, vz: type } });
      const ids = times(20, () => table.spawn({ ...geometryAround(shape, [1, 1, 1], [0, 0, 0]), vx: 1, vy: 1, vz: 1 }));
      for (const id of ids) {
        table.set(id, name, NaN);
        expectRefusal(world, () => table.advance(allAxes, 0.01), 'INVALID_GEOMETRY');
        table.set(id, name, 1);
      }
    }
  });

  test('advance moves the entities of cold regions once each, and they are saved', async () => {
    const path = temporaryDirectory();
    const [world, twin] = [await open(path), new World({ cellSize: CELL_SIZE })];
    const [table, expected] = [populate(world, kind, 'f32'), populate(twin, kind, 'f32')];
    for (const dt of [0.039, 0.039, 2, 0.039]) {
      await world.checkpoint();
      expect(world.stats().coldCells).toBeGreaterThan(50);
      table.advance(allAxes, dt);
      advanceByUpdate(expected, kind, allAxes, dt);
      world.validate();
    }
    await world.close();
    expect(contentsOf(await open(path))).toEqual(contentsOf(twin));
  });
});

test('bad arguments to advance are refused', () => {
  const world = new World();
  const table = world.table<Schema>('unit', { shape: 'circle', fields: { vx: 'f32', name: 'string', on: 'bool' } });
  table.spawn({ x: 0, y: 0, vx: 1 });
  for (const dt of [NaN, Infinity, undefined, '1']) {
    expectRefusal(world, () => table.advance({ x: 'vx' }, untyped(dt)), 'INVALID_VALUE', 'time step');
  }
  for (const name of ['name', 'on', 'y', 'category']) {
    expectRefusal(world, () => table.advance({ x: 'vx', y: name }, 1), 'INVALID_VALUE', name);
  }
  expectRefusal(world, () => table.advance({ x: 'speed' }, 1), 'UNKNOWN_FIELD', 'speed');
  expectRefusal(world, () => table.advance({ x: untyped(5) }, 1), 'UNKNOWN_FIELD', 5);
  expectRefusal(world, () => table.advance({ z: 'vx' }, 1), 'INVALID_OPTION', 'z');
  for (const velocities of [undefined, null, 'vx', ['vx']]) {
    expectRefusal(world, () => table.advance(untyped(velocities), 1), 'INVALID_OPTION', 'advance');
  }
  table.update(['x'], () => expectError(() => table.advance({ x: 'vx' }, 1), 'WRITE_LOCKED'));
});
