import { HinterlandError, type Table } from '../../index.js';
import { findIds } from '../../viewer/find.js';
import { toText } from '../json/records.js';
import { quote } from '../read/source.js';
import { alignColumns, type OutputOptions, print } from '../terminal/output.js';
import type { Found } from '../world/entities.js';
import { readWorld, tablesOf } from '../world/worlds.js';
import { printJson } from './query.js';

/** A line for each value. */
function describe({ table, space, values }: Found): string {
  const rows = Object.entries(values).map(([name, value]) => [name, toText(value)]);
  return `${alignColumns([['table', table.name], ...(space === undefined ? [] : [['space', space]]), ...rows]).join('\n')}\n`;
}

export function get(path: string, key: string, options: OutputOptions & { readonly table?: string[] }): Promise<void> {
  return readWorld(path, (world) => {
    const found = findIds(world, tablesOf(world, options.table), key).map((id): Found => {
      const table = world.tableOf(id) as Table;
      const space = world.spaces.length > 1 ? world.spaceOf(id)?.name : undefined;
      return { table, space, values: table.get(id) ?? {}, distance: undefined };
    });
    if (found.length === 0) throw new HinterlandError('NO_SUCH_ENTITY', `no entity has the id or key ${quote(key)}`);
    return options.json ? printJson({ count: found.length, listed: found }) : print(found.map(describe).join('\n'));
  });
}
