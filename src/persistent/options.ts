import { checkOptions, show } from '../../storage/base/checks.js';
import { fail, type HinterlandError } from '../../storage/base/errors.js';
import { checkOption, checkSwitch } from '../../storage/base/option-checks.js';
import { WORLD_OPTION_NAMES, type WorldOptions } from '../world/world-options.js';

/** The options of `openWorld`. A saved world keeps its `cellSize`, and `firstId` only ever raises its counter. */
export interface OpenOptions extends WorldOptions {
  /** How many bytes of saved cells may stay in memory; 256 MiB by default, and at most half of `maxBytes`. */
  readonly memoryBudget?: number;
  /** A checkpoint starts within this many milliseconds of a write; 1,000 by default. `Infinity` turns that off. */
  readonly checkpointInterval?: number;
  /** Called for each failed checkpoint. Without it, the next write or `tick()` throws the error. */
  readonly onError?: (error: HinterlandError) => void;
  /** Opens for reading, even while a writer has it open. It shows one checkpoint until `refresh()`. */
  readonly readOnly?: boolean;
  /** `false` throws WORLD_NOT_FOUND rather than create a world. */
  readonly create?: boolean;
  /** How many milliseconds to wait for another writer to close the world, before WORLD_IN_USE; 0 by default. */
  readonly lockTimeout?: number;
}

/** @internal */
export type OpenSettings = Required<Omit<OpenOptions, keyof WorldOptions | 'onError'>> &
  Pick<OpenOptions, 'onError'> & { readonly world: WorldOptions };

/** @internal */
export function checkPath(path: string, call: string): void {
  if (typeof path !== 'string' || path === '')
    fail('INVALID_OPTION', `${call} needs the path of a directory, got ${show(path)}`);
}

/** @internal */
export function checkOpenOptions(options: OpenOptions): OpenSettings {
  checkOptions(
    options,
    [...WORLD_OPTION_NAMES, 'memoryBudget', 'checkpointInterval', 'onError', 'readOnly', 'create', 'lockTimeout'],
    'openWorld',
  );
  const {
    memoryBudget = 2 ** 28,
    checkpointInterval = 1000,
    onError,
    readOnly = false,
    create = true,
    lockTimeout = 0,
    ...world
  } = options;
  checkOption(
    'memoryBudget',
    memoryBudget,
    typeof memoryBudget === 'number' && memoryBudget >= 0,
    'a number of bytes, 0 or more',
  );
  for (const [name, ms] of Object.entries({ checkpointInterval, lockTimeout }))
    checkOption(name, ms, typeof ms === 'number' && ms >= 0, 'a number of milliseconds, 0 or more');
  checkOption('onError', onError, onError === undefined || typeof onError === 'function', 'a function');
  checkSwitch('readOnly', readOnly);
  checkSwitch('create', create);
  return { memoryBudget, checkpointInterval, onError, readOnly, create: create && !readOnly, lockTimeout, world };
}
