// Decides whether a declaration's `migrate` runs. A table remembers its version, so that no migration runs twice.

import { fail } from '../base/errors.js';
import type { FieldValue } from '../entities/values.js';
import { describeDifference, type FullSchema } from '../schema/schema.js';
import { describeObstacle, withOptionsOf } from '../schema/upgrades.js';
import type { Head } from './format/head.js';

/** Converts a saved table to a schema that differs from its own. */
export interface Migration {
  /**
   * A whole number from 1 that the table remembers. Raise it with each new `migrate`; the first may leave it out, and
   * is then version 1. Declaring a lower version than the saved one throws.
   */
  readonly version?: number;
  /** Gets each entity as `get` would return it, and returns its new values. It runs once for its `version`. */
  migrate?(row: Record<string, FieldValue>, savedVersion: number): object;
}

interface ExistingTable {
  readonly name: string;
  readonly schema: FullSchema;
  /** 0 if none was ever declared, and undefined if the table was saved by a release that recorded none. */
  readonly version: number | undefined;
  /** Whether such a release may have migrated it. */
  readonly mayBeMigrated: boolean;
  readonly isEmpty: boolean;
}

/** @internal */
export function versionOf({ version, migrate }: Migration): number {
  return version ?? (migrate === undefined ? 0 : 1);
}

/**
 * @internal
 * Layout ids count up from 0, and a migration discards all of a table's layouts. So a table has never been migrated if
 * every id below that of its first layout is still in use.
 */
export function listMaybeMigrated({ tables }: Head): Set<string> {
  const ids = new Set(tables.flatMap(({ layouts }) => layouts.map(({ id }) => id)));
  let firstDiscarded = 0;
  while (ids.has(firstDiscarded)) firstDiscarded++;
  return new Set(tables.filter(({ layouts }) => layouts[0].id > firstDiscarded).map(({ name }) => name));
}

/** @internal Returns `migrate` if it is to run. Throws if the declaration cannot be applied, or is ambiguous. */
export function chooseMigration(table: ExistingTable, schema: FullSchema, migration: Migration): Migration['migrate'] {
  const refuse = (problem: string): never => fail('SCHEMA_MISMATCH', `table '${table.name}' ${problem}`);
  const [saved, declared] = [table.version ?? 0, versionOf(migration)];
  const difference = describeDifference(table.schema, schema);
  const obstacle = describeObstacle(table.schema, schema);
  const hasSameRows = describeDifference(withOptionsOf(schema, table.schema), schema) === undefined;
  const isUnversioned = migration.version === undefined;

  if (!isUnversioned && declared < saved)
    refuse(`is saved at version ${saved}, and this code declares the older version ${declared}`);
  if (isUnversioned && saved > 1 && difference !== undefined)
    refuse(`is saved at version ${saved}, and its ${difference}; only code that declares a version may change it`);

  if (migration.migrate !== undefined) {
    const isNew = declared > saved;
    // A table with no version may have been created with these columns, or imported, or migrated by 0.2.1.
    const isInDoubt =
      table.version === undefined
        ? declared === 1 && (table.mayBeMigrated || obstacle === undefined)
        : saved === 0 && hasSameRows;
    if (isNew && !isInDoubt) return migration.migrate;
    if (isNew && hasSameRows && !isUnversioned && !table.isEmpty)
      refuse(
        'has no version and has these columns already, so its rows may or may not need this migrate. ' +
          `If they do not, declare it once with version: ${declared} and no migrate. ` +
          'If they do, declare it once with version: 1 and no migrate, and then give migrate a higher version',
      );
    if (!hasSameRows && (isNew || isUnversioned))
      refuse(
        `may already have been converted by this migrate, and its ${difference}; ` +
          'remove migrate if it is an old one, or declare version: 2 with it if it is new',
      );
  }
  if (obstacle === undefined) return undefined;
  const remedy = saved === 0 ? 'a migrate function' : `a new migrate function and version: ${saved + 1}`;
  return refuse(`is saved, and its ${obstacle}; give ${remedy} to convert it`);
}
