import { test } from 'vitest';
import { plannedRuns, runSimulation, sceneOf } from './run.js';
import { LARGE_SCENES } from './scenes.js';

for (const run of plannedRuns({ runs: LARGE_SCENES.length, steps: 150 })) {
  const scene = sceneOf(run.seed, LARGE_SCENES);
  test(`a large world agrees with a brute-force scan: seed ${run.seed}, ${scene.name}`, async () => {
    await runSimulation({ ...run, scene });
  });
}
