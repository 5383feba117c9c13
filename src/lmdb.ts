export { openWorld } from './persistent-open.js';
export type { OpenOptions } from './persistent-options.js';
export type { CloseOptions, Migration, PersistentWorld, PersistentWorldStats } from './persistent-world.js';
