// Single entities: those under a click, and their fields as text.

import type { Cursor, FieldValue, World } from '../index.js';
import { boxOf } from './items.js';
import type { EntityDetails, Match, Matches } from './page/protocol.js';

const MAX_SHOWN_LENGTH = 2000;
const MAX_NAME_LENGTH = 40;
const MAX_MATCHES = 500;
/** The entities under a click are ordered by their size plus this many times their distance. */
const MISS_WEIGHT = 4;

function showValue(value: FieldValue, maxLength: number): string {
  const text = value instanceof Uint8Array ? Buffer.from(value.subarray(0, maxLength)).toString('hex') : `${value}`;
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
}

/** The entities under a click, smallest first: a tree comes before the zone that it stands in. */
export function pick(cursor: Cursor, x: number, y: number, radius: number): number[] {
  const picked: { id: number; size: number }[] = [];
  for (cursor.nearest(x, y, MAX_MATCHES + 1, radius); cursor.moveNext(); ) {
    const { id, minX, minY, maxX, maxY, distance } = cursor.current;
    picked.push({ id, size: maxX - minX + (maxY - minY) + MISS_WEIGHT * distance });
  }
  return picked.sort((a, b) => a.size - b.size).map(({ id }) => id);
}

export function detailsOf(world: World, id: number): EntityDetails | null {
  const table = world.tableOf(id);
  const entity = table?.get(id);
  if (table === undefined || entity === undefined) return null;
  const name = Object.values(entity).find((value) => typeof value === 'string' && value !== '');
  const space = world.spaceOf(id);
  return {
    id,
    table: table.name,
    name: name === undefined ? undefined : showValue(name, MAX_NAME_LENGTH),
    place: space && { space: space.name, box: boxOf(table, (column) => Number(entity[column])) },
    values: Object.entries(entity).map(([field, value]) => [field, showValue(value, MAX_SHOWN_LENGTH)]),
  };
}

/** For ids that are alive. */
export function matchesOf(world: World, ids: readonly number[]): Matches {
  const matches = ids.slice(0, MAX_MATCHES).map((id): Match => {
    const { values: _, ...match } = detailsOf(world, id) as EntityDetails;
    return match;
  });
  return { matches, hasMore: ids.length > MAX_MATCHES };
}
