export type { SharedWorld, TaskSetup } from './shared-world.js';
export { startWorkers, type WorkerOptions } from './start.js';
export type { WorkerObserver } from './worker-observer.js';
export type { Workers } from './workers.js';
