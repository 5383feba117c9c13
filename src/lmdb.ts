export { type Compaction, compactWorld } from './persistent/compact-world.js';
export { openWorld } from './persistent/open.js';
export type { OpenOptions } from './persistent/options.js';
export type { CloseOptions, Migration, PersistentWorld } from './persistent/persistent-world.js';
export type { CheckpointStats, PersistentWorldStats } from './persistent/stats.js';
