import type { Cursor, FieldValue, Table } from '../index.js';
import { alignColumns, countOf, type OutputOptions, print } from './output.js';
import { toJson, toText } from './records.js';
import { readWorld, tablesOf } from './worlds.js';

export interface QueryOptions extends OutputOptions {
  readonly table?: string[];
  readonly k?: number;
  readonly maxDistance?: number;
  readonly limit?: number;
  readonly count?: boolean;
}

export type AimName = 'box' | 'circle' | 'nearest';

interface Found {
  readonly table: Table;
  readonly values: Record<string, FieldValue>;
  readonly distance: number | undefined;
}

/** As many as a person would read. */
const USUAL_LIMIT = 100;

/** One number more for each corner or centre makes the aim 3D. */
function aim(cursor: Cursor, name: AimName, numbers: number[], { k, maxDistance }: QueryOptions): Cursor {
  const [a, b, c, d, e, f] = numbers;
  if (name === 'box') return numbers.length === 4 ? cursor.box(a, b, c, d) : cursor.box3(a, b, c, d, e, f);
  if (name === 'circle') return numbers.length === 3 ? cursor.circle(a, b, c) : cursor.sphere(a, b, c, d);
  return numbers.length === 2 ? cursor.nearest(a, b, k, maxDistance) : cursor.nearest3(a, b, c, k, maxDistance);
}

function* take(cursor: Cursor, limit: number, hasDistance: boolean): Generator<Found> {
  for (let taken = 0; taken < limit && cursor.moveNext(); taken++) {
    const { id, table } = cursor.current;
    const distance = hasDistance ? cursor.current.distance : undefined;
    yield { table, distance, values: table.get(id) ?? {} };
  }
}

function toLines(found: readonly Found[]): string[] {
  const names = [...new Set(found.flatMap(({ values }) => Object.keys(values)))];
  const extras = ({ table, distance }: Found): string[] => [
    table.name,
    ...(distance === undefined ? [] : [`${distance}`]),
  ];
  const header = [...['table', 'distance'].slice(0, extras(found[0]).length), ...names];
  const cellsOf = (hit: Found): string[] =>
    names.map((name) => (Object.hasOwn(hit.values, name) ? toText(hit.values[name]) : ''));
  return alignColumns([header, ...found.map((hit) => [...extras(hit), ...cellsOf(hit)])]);
}

async function printJson(count: number, found: Iterable<Found>): Promise<void> {
  await print(`{"count":${count},"hits":[`);
  let separator = '';
  for (const { table, distance, values } of found) {
    const head = JSON.stringify({ id: values.id, table: table.name, distance }).slice(0, -1);
    await print(`${separator}\n${head},"entity":${toJson(values)}}`);
    separator = ',';
  }
  await print(']}\n');
}

export function query(path: string, name: AimName, numbers: number[], options: QueryOptions): Promise<void> {
  return readWorld(path, async (world) => {
    const tables = tablesOf(world, options.table);
    const count = aim(world.query({ tables }), name, numbers, options).count();
    if (options.count) return print(`${options.json ? JSON.stringify({ count }) : count}\n`);

    const limit = options.limit ?? (options.json ? Infinity : USUAL_LIMIT);
    const hits = take(aim(world.query({ tables, order: 'id' }), name, numbers, options), limit, name !== 'box');
    if (options.json) return printJson(count, hits);
    const found = [...hits];
    const rest = found.length < count ? `, of which the first ${found.length} are shown; see --limit` : '';
    return print(`${[...(found.length > 0 ? toLines(found) : []), `${countOf(count, 'hit')}${rest}`].join('\n')}\n`);
  });
}
