import { test } from 'vitest';
import { plannedRuns, runSimulation, sceneOf } from './run.js';

for (const run of plannedRuns({ runs: 20, steps: 800, swarms: 30 })) {
  test(`the world agrees with a brute-force scan: seed ${run.seed}, ${sceneOf(run.seed).name}`, async () => {
    await runSimulation(run);
  });
}
