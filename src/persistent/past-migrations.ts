// An entity that is between two shards is in no table, so a migration misses it. A shard remembers which migrations it
// has run, and converts such an entity when it arrives.

import { fail } from '../../storage/base/errors.js';
import type { FieldValue } from '../../storage/entities/values.js';
import { migrateRow } from '../../storage/lmdb/schema-change.js';
import { type Migration, versionOf } from '../../storage/lmdb/table-versions.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { World } from '../world/world.js';

/** A table's versions before and after a `migrate` ran. */
type Step = readonly [from: number, to: number];

const keyOf = (table: string): string => `migrations\0${table}\0`;

/** @internal */
export class PastMigrations {
  private readonly world: World;
  /** Each `migrate` that this process has declared, by its table's key and its version. */
  private readonly declared = new Map<string, Migration['migrate']>();

  constructor(world: World) {
    this.world = world;
  }

  noteDeclared(table: string, migration: Migration): void {
    if (migration.migrate !== undefined) this.declared.set(keyOf(table) + versionOf(migration), migration.migrate);
  }

  noteRun(table: string, step: Step): void {
    const isShard = this.world.store.ids.ranges !== undefined;
    if (isShard) this.world.meta.setReserved(keyOf(table), [...this.stepsOf(table), step]);
  }

  forget(table: string): void {
    if (this.stepsOf(table).length > 0) this.world.meta.setReserved(keyOf(table), undefined);
  }

  /** Does to a row of an earlier `version` what was done to the table's own. It throws if it cannot. */
  catchUp(table: Archetype, row: Record<string, FieldValue>, version: number): Record<string, FieldValue> {
    const missed = this.stepsOf(table.name).filter(([, to]) => to > version);
    // A copy, since `migrate` may change its argument, and the arrival may have to be tried again.
    let values = { ...row };
    for (const [at, [from, to]] of missed.entries()) {
      const migrate =
        this.declared.get(keyOf(table.name) + to) ??
        fail(
          'SCHEMA_MISMATCH',
          `declare table '${table.name}' with its migrate to version ${to}, which this row missed`,
        );
      // An earlier step's columns are for the next step to read.
      const names = at === missed.length - 1 ? Object.keys(values) : [];
      const removed = names.filter((name) => name !== 'id' && table.findColumn(name) === undefined);
      values = migrateRow(this.world.store, table, removed, values, (old) => migrate(old, from)) as typeof row;
    }
    return values;
  }

  private stepsOf(table: string): readonly Step[] {
    return this.world.meta.getReserved<Step[]>(keyOf(table)) ?? [];
  }
}
