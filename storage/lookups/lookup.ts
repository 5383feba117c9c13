// Finds a table's entities by the value of one field.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import type { Store } from '../store.js';
import { ArenaNodes } from './arena-nodes.js';
import { type Entry, entryOf, hasSameKey, type KeyValue } from './keys.js';
import type { NodeStore } from './nodes.js';
import { Tree } from './tree.js';

/** Where a persistent world keeps the look-ups of its saved tables. */
export interface LookupFiles {
  nodesOf(table: string, field: string): NodeStore;
}

const filesByStore = new WeakMap<Store, LookupFiles>();
const lookupsByTable = new WeakMap<Archetype, readonly Lookup[]>();

export class Lookup {
  readonly table: Archetype;
  readonly column: Column;
  readonly tree: Tree;
  /** What the field holds until it is written. */
  readonly emptyValue: KeyValue;
  private readonly isUnique: boolean;

  constructor(table: Archetype, column: Column, nodes: NodeStore) {
    this.table = table;
    this.column = column;
    this.tree = new Tree(nodes);
    this.emptyValue = column.kind === Kind.string ? '' : 0;
    this.isUnique = table.schema.unique.includes(column.name);
  }

  /** The lowest ids that have a user's value, ascending. */
  find(value: unknown, limit: number): number[] {
    const { table, column } = this;
    const type = typeof this.emptyValue;
    if (typeof value !== type)
      fail('INVALID_VALUE', `table '${table.name}': finding by ${column.name} needs a ${type}, got ${show(value)}`);
    return type === 'string' || Number.isInteger(value) ? this.tree.listIds(entryOf(value as KeyValue, 0), limit) : [];
  }

  /** The lowest such id. In a unique field, "none" names no entity, or a login with an empty name would find one. */
  findFirst(value: unknown): number | undefined {
    return this.isUnique && this.meansNone(value) ? undefined : this.find(value, 1)[0];
  }

  mayRepeat(value: KeyValue): boolean {
    return !this.isUnique || this.meansNone(value);
  }

  /** An entity that has the same value as another, although that value may not repeat. It reads the whole tree. */
  findDuplicate(): number | undefined {
    if (!this.isUnique) return undefined;
    const repeatable = this.mayRepeat(this.emptyValue) ? entryOf(this.emptyValue, 0) : undefined;
    let duplicate: number | undefined;
    let last: Entry | undefined;
    this.tree.forEach((entry) => {
      if (hasSameKey(entry, last) && !hasSameKey(entry, repeatable)) duplicate ??= last?.id;
      last = entry;
    });
    return duplicate;
  }

  refuseDuplicate(value: KeyValue, holder: number): never {
    const problem = `${this.column.name} is unique, and entity ${holder} already has ${show(value)}`;
    return fail('DUPLICATE_KEY', `table '${this.table.name}': ${problem}`);
  }

  private meansNone(value: unknown): boolean {
    return value === this.emptyValue && (value === '' || this.column.fieldType === 'entity');
  }
}

export function saveLookupsIn(store: Store, files: LookupFiles): void {
  filesByStore.set(store, files);
}

export function lookupsOf(store: Store, table: Archetype): readonly Lookup[] {
  let lookups = lookupsByTable.get(table);
  if (lookups === undefined) {
    const files = table.schema.persist ? filesByStore.get(store) : undefined;
    lookups = table.lookupColumns.map((column) => {
      const nodes = files?.nodesOf(table.name, column.name) ?? new ArenaNodes(store.arena, store.heap, table, column);
      return new Lookup(table, column, nodes);
    });
    lookupsByTable.set(table, lookups);
  }
  return lookups;
}

/** For `table.find` and `table.findAll`. Undefined for a dropped table. */
export function lookupOn(store: Store, table: Archetype, field: string): Lookup | undefined {
  store.eviction?.checkOpen();
  const lookup = lookupsOf(store, table)[table.lookupColumns.indexOf(table.column(field))];
  if (lookup === undefined)
    fail('INVALID_QUERY', `table '${table.name}' has no look-up on ${field}; list it in the schema's unique or index`);
  // A new table may have taken over the name of a dropped one, and with it the saved tree.
  return table.isDropped ? undefined : lookup;
}
