// Long runs in which most things move, with shots between the writes of each tick.
import { type Schema, World } from 'hinterland';
import { test } from 'vitest';
import { type Aim, aimCursor } from '../support/aims.js';
import { centerOf, geometryAround, KINDS } from '../support/bodies.js';
import type { Values } from '../support/fields.js';
import { CELL_SIZE, EVERYWHERE } from '../support/fixture.js';
import { assertSameList, times } from '../support/lists.js';
import { Oracle, type TableSpec } from '../support/oracle.js';
import { Random } from '../support/random.js';

const SPAN = CELL_SIZE * 6;

test.for(KINDS)('$shape in $precision agrees with the oracle through walks, leaps and churn', (kind) => {
  const random = new Random(KINDS.indexOf(kind));
  const spec: TableSpec = { ...kind, name: 'unit', fields: {}, history: 6 };
  const world = new World({ cellSize: CELL_SIZE });
  const table = world.table<Schema>('unit', { ...kind, history: spec.history });
  const cursor = world.query();
  const oracle = new Oracle();
  const anywhere = () => times(3, () => random.between(0, SPAN));
  const stored = (id: number): Values => Object.fromEntries(Object.entries(table.get(id) ?? {}).slice(1));

  function spawn(chosenId?: number): void {
    const halves = times(3, () => random.between(0, 2));
    const id = table.spawn({ ...geometryAround(kind.shape, anywhere(), halves), id: chosenId });
    oracle.spawn(spec, id, stored(id));
  }

  function write(id: number): void {
    if (random.chance(0.15)) {
      world.despawn(id);
      oracle.entities.delete(id);
      spawn(random.chance(0.2) ? id : undefined);
      return;
    }
    const nearby = centerOf(oracle.get(id).body).map((value) => value + random.between(-1, 1));
    const [x, y, z] = random.chance(0.05) ? anywhere() : nearby;
    world.move(id, x, y, z);
    oracle.set(id, stored(id));
  }

  function shoot(): void {
    const moment = oracle.past.pickMoment(random, world.ticks, [spec]);
    if (moment === undefined) return;
    const then = new Oracle();
    then.entities = oracle.past.rewind(oracle.entities, moment);
    const center = anywhere().slice(0, random.integer(2, 3));
    const ball: Aim = { kind: 'ball', center, radius: random.between(0, 20) };
    const nearest: Aim = { kind: 'nearest', center, k: random.pick([1, 5, 40]) };
    cursor.at(moment);
    assertSameList(aimCursor(cursor, ball).toArray(), then.region(ball), `a ball at ${moment}`);
    assertSameList([...aimCursor(cursor, nearest)], then.nearest(nearest), `nearest at ${moment}`);
    assertSameList([cursor.box(...EVERYWHERE).count()], [then.entities.size], `the count at ${moment}`);
  }

  times(400, () => spawn());
  for (let tick = 0; tick < 40; tick++) {
    for (let burst = 0; burst < 4; burst++) {
      for (const id of random.subset([...oracle.entities.keys()], random.pick([0.01, 0.3, 0.9]))) write(id);
      if (random.chance(0.6)) shoot();
    }
    world.tick();
    oracle.past = oracle.past.with(world.ticks, oracle.entities);
  }
});
