// Carries on a world from its saved step until it is killed, and reports each id it is issued and each step saved.
import { writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { openWorld } from 'hinterland/lmdb';
import { CELL_SIZE, counterAt, PURSE, PURSE_ID, planOf, schemaAt, versionAt } from './plan.js';

const report = (what, value) => writeSync(1, `${what} ${value}\n`);
// With this clock, a checkpoint yields to the game after every few steps of its work.
let now = 0;
performance.now = () => (now += 0.1);
await import('lmdb');
report('loaded', 0);
const world = await openWorld(process.argv[2], {
  cellSize: CELL_SIZE,
  firstId: PURSE_ID + 1,
  memoryBudget: 100_000,
  checkpointInterval: 3,
});
report('opened', 0);

for (let step = (world.meta.get('step') ?? 0) + 1; ; step++) {
  const migrate = (row) => ({ ...row, [counterAt(step)]: row[counterAt(step - 1)] });
  const units = world.table('unit', schemaAt(step), { migrate, version: versionAt(step) });
  const { clears, writes, drift } = planOf(step);
  if (clears) world.clear();
  for (const { id, row } of writes) {
    const { counter, ...rest } = row ?? {};
    const values = { ...rest, [counterAt(step)]: counter };
    if (row === undefined) world.despawn(id);
    else if (world.has(id)) units.set(id, values);
    else units.spawn({ id, ...values });
  }
  if (drift !== 0) {
    units.update(['x'], ({ count, x }) => {
      for (let i = 0; i < count; i++) x[i] += drift;
    });
  }
  world.despawn(world.meta.get('token'));
  const token = world.table('token', { shape: 'circle' }).spawn({ x: step, y: 0 });
  report('issued', token);
  world.meta.set('token', token);
  world.meta.set('step', step);
  world.tick();

  // A trade whose price is still queued at every checkpoint.
  const purses = world.table('purse', PURSE);
  world.meta.set('bought', step);
  if (world.has(PURSE_ID)) world.commands.set(PURSE_ID, 'paid', step);
  else world.commands.spawn(purses, { id: PURSE_ID, x: 0, y: 0, paid: step });

  const checkpoint = () => world.checkpoint().then(() => report('saved', step));
  if (step % 3 === 0) checkpoint();
  await (step % 4 === 0 ? checkpoint() : setImmediate());
}
