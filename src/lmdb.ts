export { type Compaction, compactWorld } from './compact-world.js';
export { openWorld } from './persistent-open.js';
export type { OpenOptions } from './persistent-options.js';
export type { PersistentWorldStats } from './persistent-stats.js';
export type { CloseOptions, Migration, PersistentWorld } from './persistent-world.js';
