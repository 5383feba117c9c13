// Any aim, drained by a random mix of calls, on cursors that are reused and often left half-drained.
import assert from 'node:assert/strict';
import type { Cursor } from 'hinterland';
import { type Aim, aimCursor, isRegion } from '../../support/aims.js';
import { centerOf, surfaceDistance, type Vector } from '../../support/bodies.js';
import { ascending, assertSameIds, assertSameList } from '../../support/lists.js';
import { type Filter, testedBody } from '../../support/oracle.js';
import { checkHit, expectedIds } from '../hits.js';
import type { Operation, Simulation } from '../simulation.js';

interface Query {
  cursor: Cursor;
  filter: Filter & { order?: 'id' };
}

interface Walk extends Query {
  simulation: Simulation;
  aim: Aim;
}

export function randomQuery(simulation: Simulation): Query {
  const filter: Query['filter'] = simulation.generate.filter();
  if (simulation.random.chance(0.2)) filter.match = 'center';
  if (simulation.random.chance(0.2)) filter.order = 'id';
  return { filter, cursor: simulation.query(filter) };
}

function takeByMoveNext({ simulation, cursor, aim, filter }: Walk, most: number): number[] {
  const ids: number[] = [];
  while (ids.length < most && cursor.moveNext()) {
    checkHit(simulation, cursor.current, aim, filter);
    ids.push(cursor.current.id);
  }
  return ids;
}

function takeByFill({ cursor }: Walk, most: number): number[] {
  const ids = new Float64Array(most);
  return [...ids.subarray(0, cursor.fill(ids))];
}

function takeByFillWithColumns(walk: Walk, most: number): number[] {
  const { simulation, cursor, aim, filter } = walk;
  // A cursor over no table has no field to ask for.
  if (filter.tables?.length === 0) return takeByFill(walk, most);
  const [ids, x, y, distance] = [0, 1, 2, 3].map(() => new Float64Array(most));
  const hp = new Uint16Array(most);
  const count = cursor.fill(ids, 'center' in aim ? { x, y, hp, distance } : { x, y, hp });
  for (let i = 0; i < count; i++) {
    const entity = simulation.oracle.get(ids[i]);
    const [centerX, centerY] = centerOf(entity.body);
    const expectedDistance = 'center' in aim ? surfaceDistance(testedBody(filter)(entity), aim.center) : 0;
    const expected = [centerX, centerY, entity.values.hp, expectedDistance];
    assertSameList([x[i], y[i], hp[i], distance[i]], expected, 'x, y, hp and distance from fill()');
  }
  return [...ids.subarray(0, count)];
}

function takeByIteration({ cursor }: Walk, most: number): number[] {
  const ids: number[] = [];
  for (const id of cursor) if (ids.push(id) === most) break;
  return ids;
}

const PARTIAL_DRAINS = [takeByMoveNext, takeByFill, takeByFillWithColumns, takeByIteration];

/** Undefined for an aim with no one centre. */
function centerOfAim(aim: Aim): Vector | undefined {
  if (aim.kind !== 'box') return 'center' in aim ? aim.center : undefined;
  const center = aim.min.map((min, axis) => (min + aim.max[axis]) / 2);
  return center.every(Number.isFinite) ? center : undefined;
}

function checkClosest({ simulation, cursor, aim }: Walk, rest: number[]): void {
  if (aim.kind === 'circles' || aim.kind === 'convex') {
    assert.throws(() => cursor.closest(), { code: 'INVALID_QUERY' });
    assert.equal(cursor.count(), rest.length, 'count() after a refused closest()');
    return;
  }
  const center = centerOfAim(aim);
  const closest = cursor.closest();
  if (center) assert.equal(closest, simulation.oracle.closest(rest, center), 'closest()');
  else assert.ok(closest === undefined ? rest.length === 0 : rest.includes(closest), `closest() gave ${closest}`);
}

const FINAL_DRAINS: ((walk: Walk, rest: number[]) => void)[] = [
  ({ cursor }, rest) => assert.equal(cursor.count(), rest.length, 'count()'),
  ({ cursor, aim }, rest) => assertSameList(cursor.toArray(), isRegion(aim) ? ascending(rest) : rest, 'toArray()'),
  ({ cursor }, rest) => assertSameIds(cursor, rest, 'iteration'),
  (walk, rest) => assertSameIds(takeByFill(walk, rest.length + 1), rest, 'fill()'),
  checkClosest,
];

/** The order in which the cursor must yield, if it is bound to one. */
function walkOrder({ simulation, cursor, aim, filter }: Walk, expected: number[]): number[] | undefined {
  if (!isRegion(aim) || filter.order) return expected;
  const order = [...aimCursor(cursor, aim)];
  assertSameIds(order, expected, 'a whole walk');
  return simulation.hasStableWalkOrder ? order : undefined;
}

function checkQuery(simulation: Simulation, query: Query, depth: number): void {
  const { random } = simulation;
  const { cursor, filter } = query;
  const aim = simulation.generate.aim();
  simulation.note({ aim, ...filter, tables: filter.tables?.map(({ name }) => name) });
  const walk = { simulation, aim, ...query };
  const expected = expectedIds(simulation, aim, filter);
  const order = walkOrder(walk, expected);
  const rest = new Set(order ?? expected);

  aimCursor(cursor, aim);
  for (let drains = random.pick([0, 1, 2, 6]); drains > 0; drains--) {
    const [take, most] = [random.pick(PARTIAL_DRAINS), random.pick([1, 2, 7, 64, 150])];
    const ids = take(walk, most);
    assert.equal(ids.length, Math.min(most, rest.size), `hits from ${take.name}(${most})`);
    if (order) assertSameList(ids, [...rest].slice(0, most), take.name);
    for (const id of ids)
      if (!rest.delete(id)) assert.fail(`${take.name} gave ${id}, which is no match or came before`);
    if (depth < 2 && random.chance(0.05)) checkQuery(simulation, randomQuery(simulation), depth + 1);
  }
  if (random.chance(0.1)) return;
  random.pick(FINAL_DRAINS)(walk, [...rest]);
  assert.equal(cursor.moveNext(), false, 'moveNext() on a drained cursor');
}

export function checkRandomQuery(simulation: Simulation): void {
  checkQuery(simulation, randomQuery(simulation), 0);
}

const reusedQueries = (): Query[] => [];

function checkReusedQuery(simulation: Simulation): void {
  const queries = simulation.keep(reusedQueries);
  const index = simulation.random.integer(0, 5);
  if (!queries[index] || simulation.random.chance(0.2)) queries[index] = randomQuery(simulation);
  queries[index].cursor.in(simulation.space);
  checkQuery(simulation, queries[index], 0);
}

export const drainOperations: Operation[] = [{ name: 'query', weight: 35, run: checkReusedQuery }];
