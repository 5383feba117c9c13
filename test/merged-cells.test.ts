// Thin land is merged into wide cells, and a crowd divides them again. Only `stats().clusters` can tell.
import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { open, temporaryDirectory } from './persistence/support.js';
import { audit } from './simulation/operations/audit.js';
import { checkRandomQuery } from './simulation/operations/drains.js';
import { walkOperations } from './simulation/operations/walks.js';
import type { Scene } from './simulation/scenes.js';
import { Simulation } from './simulation/simulation.js';
import { geometryAround, KINDS, type Vector } from './support/bodies.js';
import { CELL_SIZE } from './support/fixture.js';
import { times } from './support/lists.js';
import { Random } from './support/random.js';

const THIN_LAND: Scene = {
  name: 'thin land',
  cellSize: CELL_SIZE,
  origin: [0, 0, 0],
  halfSpanCells: 8,
  bodyCells: 0.2,
  population: 300,
};

function spawnAt(simulation: Simulation, kind: number, centers: Vector[], inBulk: boolean): void {
  const spec = simulation.generate.tables[kind];
  const table = simulation.table(spec);
  const rows = centers.map((center) => geometryAround(spec.shape, center, [0.5, 0.25, 1]));
  const columns = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]));
  const ids = inBulk ? table.spawnMany(columns) : rows.map((row) => table.spawn(row));
  for (const [index, row] of rows.entries()) {
    simulation.recordIssuedId(ids[index]);
    simulation.recordSpawn(spec, ids[index], row);
  }
}

/** Ticks until upkeep has nothing left to do, and queries in between. */
function settle(simulation: Simulation): void {
  for (let ticks = 0; simulation.world.stats().pendingRepairs > 0; ticks++) {
    expect(ticks).toBeLessThan(500);
    times(3, () => checkRandomQuery(simulation));
    simulation.world.tick();
  }
  audit.run(simulation);
}

const thinly = (random: Random, count: number): Vector[] =>
  times(count, () => [random.between(-8, 8) * CELL_SIZE, random.between(-8, 8) * CELL_SIZE, random.between(2, 6)]);

const countCells = (centers: Vector[]): number =>
  new Set(centers.map(([x, y]) => `${Math.floor(x / CELL_SIZE)} ${Math.floor(y / CELL_SIZE)}`)).size;

describe.each(KINDS.map((kind, index) => ({ ...kind, index })))('$shape in $precision', ({ index }) => {
  test.each([true, false])('answers stay exact while cells merge and divide, in bulk: %s', (inBulk) => {
    const world = new World({ cellSize: CELL_SIZE, repair: 40 });
    const simulation = new Simulation(index, THIN_LAND, world);
    const { random } = simulation;
    const thin = thinly(random, 300);
    spawnAt(simulation, index, thin, inBulk);
    settle(simulation);
    expect(world.stats().cells).toBe(countCells(thin));
    expect(world.stats().clusters).toBeLessThan(countCells(thin) / 4);

    const crowd = times(1300, () => [random.between(20, 40), random.between(20, 40), 4]);
    for (let start = 0; start < crowd.length; start += 260) {
      spawnAt(simulation, index, crowd.slice(start, start + 260), inBulk);
      expect(world.stats().cells).toBe(countCells([...thin, ...crowd.slice(0, start + 260)]));
      world.tick();
    }
    expect(world.stats().pendingRepairs).toBeGreaterThan(0);
    times(3, () => walkOperations[0].run(simulation));
    settle(simulation);
  });

  test('a world that is saved while cells merge reopens whole, and counts cells of cellSize', async () => {
    const path = temporaryDirectory();
    const simulation = new Simulation(index, THIN_LAND, new World({ cellSize: CELL_SIZE }));
    simulation.hasStableWalkOrder = false;
    const thin = thinly(simulation.random, 300);
    let world = await open(path, { repair: 40 });
    simulation.attach(world);
    spawnAt(simulation, index, thin, false);
    for (let round = 0; round < 4; round++) {
      times(2, () => world.tick());
      await world.close();
      world = await open(path, { repair: 40, memoryBudget: round % 2 === 0 ? 0 : 2 ** 24 });
      expect(world.stats()).toMatchObject({ cells: 0, coldCells: countCells(thin) });
      simulation.attach(world);
      times(10, () => checkRandomQuery(simulation));
      audit.run(simulation);
    }
    expect(world.stats()).toMatchObject({ cells: countCells(thin), coldCells: 0 });
  });
});

test.each([1, 17, undefined])('upkeep comes to rest around tight groups in thin land, with repair %s', (repair) => {
  for (let seed = 0; seed < 40; seed++) {
    const random = new Random(seed);
    const world = new World({ cellSize: 1, repair });
    const tables = times(2, (n) => world.table(`unit ${n}`, { shape: 'circle', precision: n ? 'f32' : 'f64' }));
    const span = random.pick([4, 16, 64, 1000, 4096]);
    for (let n = 0; n < 30; n++) tables[0].spawn({ x: random.between(0, span), y: random.between(0, span) });
    world.tick();
    const table = tables[+random.chance(0.2)];
    const middle = random.pick([span / 2, random.between(0, span)]);
    const near = (spread: number) => middle + random.between(-spread, spread);
    const spread = random.pick([0, span / 2 ** 13, span / 2 ** 11, span / 2 ** 8, span / 4]);
    times(random.pick([65, 100, 300, 1200]), () => table.spawn({ x: near(spread), y: near(spread) }));
    // With a budget of 1, a tick moves one entity.
    const limit = (world.size * 30) / (repair ?? 1000) + 100;
    let ticks = 0;
    for (; ticks < limit && world.stats().pendingRepairs > 0; ticks += 50) times(50, () => world.tick());
    expect(world.stats().pendingRepairs, `seed ${seed}`).toBe(0);
    world.validate();
  }
});
