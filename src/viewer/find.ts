// Finds entities by what a user types, in the page and in `hinterland get`.

import type { Table, World } from '../index.js';

/** The ids of the entities of these tables that `text` names: `12` or `id=12`. */
export function findIds(world: World, tables: readonly Table[], text: string): number[] {
  const id = Number(/^(?:id=)?(\d+)$/.exec(text)?.[1]);
  const table = world.tableOf(id);
  return table !== undefined && tables.includes(table) ? [id] : [];
}
