import { test } from 'vitest';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import { threadedRun } from '../simulation/threaded.js';
import { workersFor } from './support.js';

for (const { seed, steps } of plannedRuns({ runs: 10, steps: 500 })) {
  test(`workers agree with the world's own thread: seed ${seed}, ${sceneOf(seed).name}`, async () => {
    await runSimulation({ ...threadedRun(seed, workersFor), steps });
  });
}
