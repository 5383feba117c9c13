import { checkOptions } from '../../storage/base/checks.js';
import { checkOption } from '../../storage/base/option-checks.js';
import { MAX_CHOSEN_ID } from '../../storage/entities/ids.js';
import { MAX_BYTES, MIN_BYTES } from '../../storage/memory/arena.js';

/** The options of `new World`. */
export interface WorldOptions {
  /** The width of a grid cell; 256 by default. On `'f64'` tables it affects only speed. */
  readonly cellSize?: number;
  /** Past this much memory a write is refused. From 192 KiB up to the default of 4 GiB. */
  readonly maxBytes?: number;
  /** The first id that the world issues; 1 by default. */
  readonly firstId?: number;
  /**
   * How many entities a tick may move to tidy the layout; 0 turns that off. By default the budget follows the writes
   * since the last tick. `'adaptive'` also follows how many candidates queries read for each hit.
   */
  readonly repair?: number | 'adaptive';
}

/** Keeps every distance in a world, and its square, clear of overflow and underflow. */
const CELL_SIZE_RANGE = 1e100;

/** @internal */
export const WORLD_OPTION_NAMES = ['cellSize', 'maxBytes', 'firstId', 'repair'];

/** @internal */
export function checkWorldOptions(options: WorldOptions): Required<Omit<WorldOptions, 'repair'>> & WorldOptions {
  checkOptions(options, WORLD_OPTION_NAMES, 'World');
  const { cellSize = 256, maxBytes = MAX_BYTES, firstId = 1, repair } = options;
  const within = (value: unknown, min: number, max: number): boolean =>
    typeof value === 'number' && value >= min && value <= max;
  checkOption(
    'cellSize',
    cellSize,
    within(cellSize, 1 / CELL_SIZE_RANGE, CELL_SIZE_RANGE),
    'a positive number from 1e-100 to 1e100',
  );
  checkOption(
    'maxBytes',
    maxBytes,
    within(maxBytes, MIN_BYTES, MAX_BYTES),
    `from ${MIN_BYTES} (192 KiB) to ${MAX_BYTES} (4 GiB)`,
  );
  checkOption(
    'firstId',
    firstId,
    Number.isInteger(firstId) && within(firstId, 1, MAX_CHOSEN_ID),
    'a whole number from 1 to 2^52',
  );
  checkOption(
    'repair',
    repair,
    repair === undefined || repair === 'adaptive' || (within(repair, 0, Infinity) && Math.floor(repair) === repair),
    "a whole number, or 'adaptive'",
  );
  return { cellSize, maxBytes, firstId, repair };
}
