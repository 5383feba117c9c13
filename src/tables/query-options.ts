import { TimedCursor } from '../../query/history/timed-cursor.js';
import { type CategoryMasks, Filter } from '../../query/shapes/filter.js';
import { checkOptions } from '../../storage/base/checks.js';
import { checkOption, checkSwitch } from '../../storage/base/option-checks.js';
import type { Schema } from '../../storage/schema/schema.js';
import type { SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import type { Updater } from '../../storage/writes/bulk/updater.js';
import type { ColumnsOfAny } from './schema-types.js';
import { archetypesOf, type Table, type TableHandle } from './table.js';

/** Which entities a query or an observer is about. */
export interface FilterOptions<T extends TableHandle = TableHandle> extends CategoryMasks {
  /** All tables by default, also those declared later. */
  readonly tables?: readonly T[];
}

/** The options of `world.query`. */
export interface QueryOptions<T extends TableHandle = TableHandle> extends FilterOptions<T> {
  /** The space that it looks in; 'main' by default. `cursor.in` changes it. */
  readonly space?: SpaceRef;
  /** `'center'` tests centres instead of bodies. */
  readonly match?: 'body' | 'center';
  /** `'id'` returns the hits of any aim but `nearest` and `ray` in ascending order of id. */
  readonly order?: 'any' | 'id';
  /** In a persistent world, searches only the cells that are in memory. */
  readonly resident?: boolean;
  /** In a shard of a realm, leaves out the ghosts of other shards' entities. */
  readonly owned?: boolean;
}

const QUERY_OPTIONS = ['space', 'tables', 'any', 'all', 'none', 'match', 'order', 'resident', 'owned'];

type SchemaOf<T> = T extends Table<infer S> ? S : Schema;

/** A cursor over the tables `T`, which knows their columns. */
export type CursorOf<T extends TableHandle = TableHandle> = TimedCursor<
  TableHandle extends T ? Table : T,
  ColumnsOfAny<SchemaOf<T>>
>;

/** @internal */
export function createCursor(
  store: Store,
  publicTables: readonly Table[],
  updater: Updater,
  options: QueryOptions,
): CursorOf {
  checkOptions(options, QUERY_OPTIONS, 'query');
  const { match = 'body', order = 'any', resident = false, owned = false } = options;
  checkOption('query: match', match, match === 'body' || match === 'center', "'body' or 'center'");
  checkOption('query: order', order, order === 'any' || order === 'id', "'any' or 'id'");
  checkSwitch('query: resident', resident);
  checkSwitch('query: owned', owned);
  const space = store.spaces.resolve(options.space, 'query: space');
  const filter = new Filter(space, archetypesOf(store, options.tables), options, match === 'center', resident);
  return new TimedCursor(store, filter, order === 'id', publicTables, updater);
}
