import { test } from 'vitest';
import { open, temporaryDirectory } from '../persistence/support.js';
import { persistentRun } from '../simulation/persistent.js';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import { threadedRun } from '../simulation/threaded.js';
import { workersFor } from './support.js';

for (const { seed, steps } of plannedRuns({ runs: 10, steps: 500 })) {
  test(`workers agree with the world's own thread: seed ${seed}, ${sceneOf(seed).name}`, async () => {
    await runSimulation({ ...threadedRun(seed, workersFor), steps });
  });
}

for (const { seed, steps } of plannedRuns({ runs: 3, steps: 400 })) {
  test(`workers agree with a persistent world: seed ${seed}, ${sceneOf(seed).name}`, async () => {
    const path = temporaryDirectory();
    const saved = persistentRun(seed, (options) => open(path, options));
    const threaded = threadedRun(seed, workersFor);
    const operations = [...(saved.extraOperations ?? []), ...(threaded.extraOperations ?? [])];
    await runSimulation({
      ...saved,
      steps,
      extraOperations: operations.filter(({ name }) => !name.startsWith('reopen')),
      async prepare(simulation) {
        await saved.prepare?.(simulation);
        await threaded.prepare?.(simulation);
      },
    });
  });
}
