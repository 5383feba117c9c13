// Finds entities by what a user types, in the page and in `hinterland get`.

import type { Table, World } from '../index.js';

const toInteger = (text: string): number => (/^-?\d+$/.test(text) ? Number(text) : Number.NaN);

function findByField(table: Table, field: string, text: string): number[] {
  return table.findAll(field, table.schema.fields[field] === 'string' ? text : toInteger(text));
}

/**
 * The entities of these tables that `text` names. `FIELD=VALUE` searches the id, or one `unique` or `index` field.
 * Any other text is tried as an id, and then in every `unique` field.
 */
export function findIds(world: World, tables: readonly Table[], text: string): number[] {
  const findById = (value: string): number[] => {
    const table = world.tableOf(toInteger(value));
    return table !== undefined && tables.includes(table) ? [toInteger(value)] : [];
  };
  const [, field, value] = /^(.+?)=(.*)$/s.exec(text) ?? [];
  if (field === 'id') return findById(value);
  const withField = tables.filter(({ schema }) => [...schema.unique, ...schema.index].includes(field));
  if (withField.length > 0) return withField.flatMap((table) => findByField(table, field, value));
  const byKey = tables.flatMap((table) => table.schema.unique.flatMap((key) => findByField(table, key, text)));
  return [...new Set([...findById(text), ...byKey])];
}
