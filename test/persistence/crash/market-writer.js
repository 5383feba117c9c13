// Carries on a market from its saved step until it is killed, and reports each step that it plays and each that is saved.
import { writeSync } from 'node:fs';
import { openWorld } from 'hinterland/lmdb';
import { playStep, WORLD_OPTIONS } from './market-plan.js';

const report = (what, value) => writeSync(1, `${what} ${value}\n`);
// With this clock, every checkpoint follows the last one closely enough to use the log, however busy the machine is.
let now = 0;
performance.now = () => (now += 0.1);
const world = await openWorld(process.argv[2], { ...WORLD_OPTIONS, memoryBudget: 600_000, checkpointInterval: 200 });

for (let step = (world.meta.get('step') ?? 0) + 1; ; step++) {
  playStep(world, step);
  report('played', step);
  const saved = world.checkpoint().then(() => report('saved', step));
  await (step % 3 === 0 ? Promise.resolve() : saved);
}
