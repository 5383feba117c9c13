import type { Cursor } from '../../index.js';
import { toJson, toText } from '../json/records.js';
import { quote } from '../read/source.js';
import { alignColumns, countOf, type OutputOptions, print } from '../terminal/output.js';
import { type Found, readEntities } from '../world/entities.js';
import { readWorld, spaceNamed, tablesOf } from '../world/worlds.js';

export interface QueryOptions extends OutputOptions {
  readonly table?: string[];
  readonly space: string;
  readonly k?: number;
  readonly maxDistance?: number;
  readonly limit?: number;
  readonly count?: boolean;
}

export type AimName = 'box' | 'circle' | 'nearest';

interface Hits {
  readonly count: number;
  /** No more than the limit. */
  readonly listed: Iterable<Found>;
}

const DEFAULT_LIMIT = 100;

/** The query is 3D if each corner or centre has three numbers. */
function aim(cursor: Cursor, name: AimName, numbers: number[], { k, maxDistance }: QueryOptions): Cursor {
  const [a, b, c, d, e, f] = numbers;
  if (name === 'box') return numbers.length === 4 ? cursor.box(a, b, c, d) : cursor.box3(a, b, c, d, e, f);
  if (name === 'circle') return numbers.length === 3 ? cursor.circle(a, b, c) : cursor.sphere(a, b, c, d);
  return numbers.length === 2 ? cursor.nearest(a, b, k, maxDistance) : cursor.nearest3(a, b, c, k, maxDistance);
}

function* takeNearest(cursor: Cursor, limit: number): Generator<Found> {
  for (let taken = 0; taken < limit && cursor.moveNext(); taken++) {
    const { id, table, distance } = cursor.current;
    yield { table, distance, values: table.get(id) ?? {} };
  }
}

/** `restart` aims a cursor at the box or circle. With a limit, the hits that are listed are those with the lowest ids. */
function findInArea(restart: () => Cursor, limit: number, hasDistance: boolean): Hits {
  const ids = limit === Infinity ? undefined : restart().toArray();
  const count = ids?.length ?? restart().count();
  return { count, listed: readEntities(restart(), Math.min(count, limit), { lastId: ids?.[limit - 1], hasDistance }) };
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

export async function printJson({ count, listed }: Hits): Promise<void> {
  await print(`{"count":${count},"hits":[`);
  let separator = '';
  for (const { table, space, distance, values } of listed) {
    const head = JSON.stringify({ id: values.id, table: table.name, space, distance }).slice(0, -1);
    await print(`${separator}\n${head},"entity":${toJson(values)}}`);
    separator = ',';
  }
  await print(']}\n');
}

export function query(path: string, name: AimName, numbers: number[], options: QueryOptions): Promise<void> {
  return readWorld(path, async (world) => {
    const cursor = world.query({ space: spaceNamed(world, options.space), tables: tablesOf(world, options.table) });
    const restart = (): Cursor => aim(cursor, name, numbers, options);
    if (options.count) {
      const count = restart().count();
      return print(`${options.json ? JSON.stringify({ count }) : count}\n`);
    }

    const limit = options.limit ?? (options.json ? Infinity : DEFAULT_LIMIT);
    const { count, listed } =
      name === 'nearest'
        ? { count: restart().count(), listed: takeNearest(restart(), limit) }
        : findInArea(restart, limit, name === 'circle');
    if (options.json) return printJson({ count, listed });
    if (count === 0 && world.spaces.length > 1)
      return print(`0 hits in the space ${quote(options.space)}; see --space\n`);
    const found = [...listed];
    const rest = found.length < count ? `, of which the first ${found.length} are shown; see --limit` : '';
    return print(`${[...(found.length > 0 ? toLines(found) : []), `${countOf(count, 'hit')}${rest}`].join('\n')}\n`);
  });
}
