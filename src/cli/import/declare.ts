// Declares a file's tables in a world, with the versions that keep their migrations from running again.

import type { Table } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';
import { quote, refuseFile } from '../read/source.js';
import type { TablePlan } from '../read/table-reader.js';
import type { CheckedFile } from './check.js';

/** 0.2.1 recorded no version. A table that it exported may have been through a `migrate`, which counts as version 1. */
const UNRECORDED_VERSION = 1;

/** Rows from before a migration would never be converted, and rows from after it would be converted twice. */
export function checkVersions(world: PersistentWorld, { source, tables, versions }: CheckedFile): void {
  for (const { name, isDeclared } of tables) {
    const [stored, exported] = [world.versionOf(name), versions.get(name)];
    if (stored === undefined || !isDeclared) continue;
    if (exported === undefined ? stored <= UNRECORDED_VERSION : stored === exported) continue;
    const problem = `the table ${quote(name)} is at version ${stored}, and the file has ${exported ?? 'an earlier one'}`;
    refuseFile(source.path, `${problem}; import it into a new world, migrate that, and export it again`);
  }
}

export function declareTable(world: PersistentWorld, { versions }: CheckedFile, plan: TablePlan): Table {
  const { name, schema, isDeclared } = plan;
  const version = world.versionOf(name) ?? versions.get(name) ?? (isDeclared ? UNRECORDED_VERSION : 0);
  return world.table(name, schema, version === 0 ? {} : { version });
}
