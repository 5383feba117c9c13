import { checkFunction, checkOptions } from '../../storage/base/checks.js';
import type { HinterlandError } from '../../storage/base/errors.js';
import { checkOption } from '../../storage/base/option-checks.js';
import type { PlainData } from '../../storage/meta/meta.js';
import { checkName, REALM_OPTION_NAMES, type RealmOptions } from './transport/connect.js';

/** The options of `joinRealm`. */
export interface ShardOptions<Message = PlainData> extends RealmOptions {
  /** This shard's name. It belongs to this world's directory for good. */
  readonly name: string;
  /** How far beyond its land this shard sees other shards' entities. The world's `cellSize` by default. */
  readonly border?: number;
  /** The version of the tables, 1 by default. Raise it to change them, once every shard has stopped. */
  readonly version?: number;
  /** Hand-offs and messages wait for a checkpoint. The shard asks for one at most once in this many ticks; 2 by default. */
  readonly saveEvery?: number;
  /**
   * An entity that is only just over a border waits for a checkpoint, still simulated, so that those cost no more for
   * each tick than writing this many changed entities. It waits a second at most. 5,000 by default; `Infinity` never waits.
   */
  readonly saveBudget?: number;
  /** For how many milliseconds a new shard waits for a running one to let it in. 10,000 by default. */
  readonly timeout?: number;
  /** A message for an entity that this shard owns. It runs inside `tick()`, and its writes count exactly once. */
  onMessage?(id: number, message: Message): void;
  /** A message that this shard sent to an entity that is dead. It has the same promise. */
  onUndeliverable?(id: number, message: Message): void;
  /** This shard has become the entity's owner. */
  onArrive?(id: number): void;
  /** The entity has left for the shard with that name. */
  onDepart?(id: number, to: string): void;
  /** Gets what these callbacks throw, and other errors that stop nothing. Without it, `tick()` throws the first. */
  onError?(error: HinterlandError | Error): void;
}

/** @internal */
export type ShardSettings = ShardOptions<never> &
  Required<Pick<ShardOptions, 'border' | 'version' | 'saveEvery' | 'saveBudget' | 'timeout'>>;

const CALLBACKS = ['onMessage', 'onUndeliverable', 'onArrive', 'onDepart', 'onError'] as const;

/** @internal */
export function checkShardOptions(options: ShardOptions<never>, cellSize: number): ShardSettings {
  const names = [
    ...REALM_OPTION_NAMES,
    'name',
    'border',
    'version',
    'saveEvery',
    'saveBudget',
    'timeout',
    ...CALLBACKS,
  ];
  checkOptions(options, names, 'joinRealm');
  const { name, border = cellSize, version = 1, saveEvery = 2, saveBudget = 5000, timeout = 10_000 } = options;
  checkName('name', name);
  checkOption('border', border, Number.isFinite(border) && border >= 0, 'a finite distance, 0 or more');
  checkOption('saveBudget', saveBudget, typeof saveBudget === 'number' && saveBudget > 0, 'a number above 0');
  for (const [option, value] of Object.entries({ version, saveEvery, timeout }))
    checkOption(option, value, Number.isSafeInteger(value) && value >= 1, 'a whole number, 1 or more');
  for (const callback of CALLBACKS) if (options[callback] !== undefined) checkFunction(options[callback], callback);
  return { ...options, border, version, saveEvery, saveBudget, timeout };
}
