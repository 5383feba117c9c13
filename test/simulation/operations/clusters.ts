import assert from 'node:assert/strict';
import { CLUSTER_STRIDE, type ClusterView, type Cursor } from 'hinterland';
import { aimCursor, type RegionAim, regionTest } from '../../support/aims.js';
import { ball, boundsOf, centerOf, GEOMETRY_COLUMNS } from '../../support/bodies.js';
import { assertSameIds } from '../../support/lists.js';
import type { Operation, Simulation } from '../simulation.js';

/** Drains an aimed cursor by cluster, and returns the matches that it reached. */
type ClusterDrain = (simulation: Simulation, cursor: Cursor, matches: Set<number>, aim: RegionAim) => number[];

const boxOf = ({ minX, minY, minZ, maxX, maxY, maxZ }: ClusterView) => [minX, minY, minZ, maxX, maxY, maxZ];

function slotsOf(occupancy: bigint): number[] {
  const halves = [Number(BigInt.asIntN(32, occupancy)), Number(BigInt.asIntN(32, occupancy >> 32n))];
  const slots: number[] = [];
  for (let slot = 0; slot < 64; slot++) if ((halves[slot >> 5] >> slot) & 1) slots.push(slot);
  return slots;
}

/** Checks a page against the oracle and against its cluster's box, and returns the ids in it. */
function readPage(simulation: Simulation, clusterId: number, box: number[]): number[] {
  const { occupancy, ids, columns, origin, table: handle } = simulation.world.query().openCluster(clusterId);
  return slotsOf(occupancy).map((slot) => {
    const { id, table, body, values } = simulation.oracle.get(ids[slot]);
    const { min, max } = boundsOf(body);
    for (let axis = 0; axis < body.dimensions; axis++) {
      const isHeld = box[axis] <= min[axis] && max[axis] <= box[axis + 3];
      if (!isHeld) assert.fail(`cluster ${clusterId} spans ${box}, but ${id} spans ${min},${max}`);
    }
    if (handle !== simulation.table(table)) assert.fail(`cluster ${clusterId} names the wrong table`);
    if (columns.hp.values[slot] !== values.hp) assert.fail(`hp of ${id} is ${columns.hp.values[slot]} in its page`);
    const firstColumn = GEOMETRY_COLUMNS[table.shape][0];
    const stored = columns[firstColumn].values[slot] + (table.precision === 'f32' ? origin.x : 0);
    if (stored !== values[firstColumn]) assert.fail(`${firstColumn} of ${id} is ${stored} in its page`);
    return id;
  });
}

const drainOpened: ClusterDrain = (simulation, cursor, matches, aim) => {
  const { random, oracle } = simulation;
  const buffer = new Float64Array(random.pick([1, 5, 64]));
  const isInAim = regionTest(aim);
  const reached: number[] = [];
  while (cursor.moveNextCluster()) {
    const { cluster } = cursor;
    const members = readPage(simulation, cluster.id, boxOf(cluster));
    assert.equal(cluster.count, members.length, 'cluster.count');
    assert.equal(slotsOf(cluster.occupancy).length, members.length, 'cluster.occupancy');
    for (const { id, body } of cluster.contained ? members.map((member) => oracle.get(member)) : []) {
      if (!isInAim(ball(centerOf(body), 0, body.dimensions))) assert.fail(`${id} lies outside, in a contained cluster`);
    }
    const expected = members.filter((id) => matches.has(id));
    reached.push(...expected);
    if (random.chance(0.2)) {
      assert.equal(cursor.fillCurrentCluster(buffer), Math.min(buffer.length, expected.length), 'a partial drain');
      continue;
    }
    const ids: number[] = [];
    for (let count = cursor.fillCurrentCluster(buffer); count > 0; count = cursor.fillCurrentCluster(buffer)) {
      ids.push(...buffer.subarray(0, count));
    }
    assertSameIds(ids, expected, `fillCurrentCluster() of cluster ${cluster.id}`);
  }
  return reached;
};

const drainUnopened: ClusterDrain = (simulation, cursor, matches) => {
  const ids: number[] = [];
  while (cursor.moveNextClusterUnopened()) {
    ids.push(...readPage(simulation, cursor.cluster.id, boxOf(cursor.cluster)));
    cursor.tallyOccupancy(cursor.openCluster(cursor.cluster.id).occupancy);
  }
  return ids.filter((id) => matches.has(id));
};

const drainByBuffer: ClusterDrain = (simulation, cursor, matches) => {
  const buffer = new Float64Array(CLUSTER_STRIDE * simulation.random.pick([1, 3, 100]));
  const ids: number[] = [];
  for (let count = cursor.fillClusters(buffer); count > 0; count = cursor.fillClusters(buffer)) {
    for (let i = 0; i < count; i++) {
      const [id, low, high, ...box] = buffer.subarray(i * CLUSTER_STRIDE, (i + 1) * CLUSTER_STRIDE);
      assert.equal((BigInt(high) << 32n) | BigInt(low), cursor.openCluster(id).occupancy, `occupancy of cluster ${id}`);
      ids.push(...readPage(simulation, id, box));
    }
  }
  return ids.filter((id) => matches.has(id));
};

export const clusterOperations: Operation[] = Object.entries({
  moveNextCluster: drainOpened,
  moveNextClusterUnopened: drainUnopened,
  fillClusters: drainByBuffer,
}).map(([name, drain]) => ({
  name,
  weight: 1.5,
  run(simulation) {
    const { aim, filter } = simulation.note({
      aim: simulation.generate.region(),
      filter: simulation.generate.filter(),
    });
    const matches = new Set(simulation.oracle.region(aim, filter));
    assertSameIds(drain(simulation, aimCursor(simulation.query(filter), aim), matches, aim), matches, name);
  },
}));
