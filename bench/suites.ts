import type { Suite } from './harness/suite.js';

/** Every suite, by the name that selects it. Each is loaded on demand, so that a process holds only its own peers. */
export const SUITES: Record<string, () => Promise<{ suite: Suite }>> = {
  boxes: () => import('./suites/boxes.js'),
  boxes3: () => import('./suites/boxes3.js'),
  circles: () => import('./suites/circles.js'),
  load: () => import('./suites/load.js'),
  writes: () => import('./suites/writes.js'),
  ticks: () => import('./suites/ticks.js'),
  nearest: () => import('./suites/nearest.js'),
  rays: () => import('./suites/rays.js'),
  pairs: () => import('./suites/pairs.js'),
  regions: () => import('./suites/regions.js'),
  interest: () => import('./suites/interest.js'),
  packets: () => import('./suites/packets.js'),
  pacing: () => import('./suites/pacing.js'),
  'state-view': () => import('./suites/state-view.js'),
  paths: () => import('./suites/paths.js'),
  siege: () => import('./suites/siege.js'),
  rollback: () => import('./suites/rollback.js'),
  history: () => import('./suites/history.js'),
  spaces: () => import('./suites/spaces.js'),
  meta: () => import('./suites/meta.js'),
  threads: () => import('./suites/threads.js'),
  crowds: () => import('./suites/crowds.js'),
  motion: () => import('./suites/motion.js'),
  cliffs: () => import('./suites/cliffs.js'),
  rare: () => import('./suites/rare.js'),
  bytes: () => import('./suites/bytes.js'),
  memory: () => import('./suites/memory.js'),
  checkpoints: () => import('./suites/checkpoints.js'),
  saving: () => import('./suites/saving.js'),
  journal: () => import('./suites/journal.js'),
  database: () => import('./suites/database.js'),
  shards: () => import('./suites/shards.js'),
  resident: () => import('./suites/resident.js'),
  cold: () => import('./suites/cold.js'),
  huge: () => import('./suites/huge.js'),
  import: () => import('./suites/import.js'),
  calls: () => import('./suites/calls.js'),
};

/** The suites that `--floors` runs, unless others are named. */
export const WITH_FLOORS: readonly string[] = [
  'interest',
  'packets',
  'pacing',
  'paths',
  'siege',
  'circles',
  'boxes',
  'boxes3',
  'nearest',
  'rays',
  'pairs',
  'ticks',
  'writes',
  'load',
  'bytes',
];

/** Suites that run only when named. */
export const OPT_IN: readonly string[] = ['shards', 'journal', 'database', 'cold', 'huge', 'import', 'calls', 'state-view'];
