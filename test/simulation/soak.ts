// The simulation for as long as you like, outside the test runner: SIM_RUNS=1000 npm run soak
import { plannedRuns, runSimulation, sceneOf } from './run.js';

for (const run of plannedRuns({ runs: 140, steps: 3000 })) {
  try {
    await runSimulation(run);
    console.log(`seed ${run.seed} passed ${run.steps} steps in ${sceneOf(run.seed).name}`);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}
