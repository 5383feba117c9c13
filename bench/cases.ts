// Everything that is measured, in the order of the reports, with its targets. Only the console shows targets.
import type { Row, Unit } from './harness/rows.js';

export interface Case {
  work: string;
  /** With a peer, a figure is how many times faster hinterland is. Without one, lower is better. */
  peer?: string;
  /** A ratio, unless given. */
  unit?: Unit;
  /** The least that each row may be in a large world. In a small one, the floor against any library is 1. */
  floor?: number | ((row: Row) => number);
  /** The most that each row may be. */
  limit?: number;
  /** What the geometric mean of the rows should reach. */
  goal?: number;
  /** The peer is not a library. */
  handWritten?: boolean;
  /** Shown in the README and the chart. */
  headline?: boolean;
}

const [KIB, MIB, MS] = [2 ** 10, 2 ** 20, 1e6];

const RELEASE_COLUMNS = [1e5, 1e6].flatMap((size) => ['uniform', 'clumped', 'real'].map((world) => `${world} ${size}`));

/**
 * A floor of "no slower than 0.2.1". Each variant lists that version's ratios, in the order of `RELEASE_COLUMNS`.
 * Any other row is held to `lowest`, its lowest ratio on any world.
 */
const asInLastRelease =
  (lowest: number, ratios: Record<string, number[]>) =>
  ({ variant, world, size, state }: Row): number => {
    const column = RELEASE_COLUMNS.indexOf(`${world} ${size}`);
    return state === 'fresh' && column >= 0 ? ratios[variant][column] : lowest;
  };

const GRID = { peer: 'a hand-written grid', handWritten: true };
const FILTER = { peer: 'a box query and a filter', handWritten: true };
const STATE_VIEW = { peer: "flatbush with Colyseus's `StateView`" };
const THREAD = { peer: 'one thread', handWritten: true, goal: 1.7 };

/** Against a peer, on every world and size. */
export const SPEED = {
  interest: { work: 'Interest tick, all move by `update`', ...GRID, floor: 1, goal: 2, headline: true },
  interestAdvance: { work: 'Interest tick, all move by `advance`', ...GRID, floor: 1.3, goal: 2.5, headline: true },
  interestTenth: { work: 'Interest tick, 10% move', ...GRID, floor: 1, goal: 2.5 },
  interestHundredth: { work: 'Interest tick, 1% move', ...GRID, floor: 1.5, goal: 5, headline: true },
  interestSets: { work: 'Interest tick, all move by `update`', peer: 'flatbush with `Set`s', headline: true },
  packets: { work: 'Interest tick with packets', ...GRID, floor: 1, goal: 3 },
  circle: { work: 'Circle, 20 to 600 hits', peer: 'kdbush', floor: 2, goal: 3, headline: true },
  circleGrid: { work: 'Circle, 20 to 600 hits', ...GRID },
  box: { work: 'Box, 10 to 10k hits', peer: 'flatbush', floor: 2, goal: 3, headline: true },
  boxOneHit: {
    work: 'Box, 1 hit',
    peer: 'flatbush',
    floor: asInLastRelease(1.1, { '': [1.89, 1.86, 1.75, 2.02, 1.14, 2.31] }),
    goal: 2,
    headline: true,
  },
  boxCount: { work: 'Box by `count`', peer: 'flatbush' },
  boxMoveNext: {
    work: 'Box by `moveNext`',
    peer: 'flatbush',
    floor: asInLastRelease(1, {
      '1 hit': [1.78, 1.92, 1.69, 1.9, 1.11, 2.13],
      '10 hits': [1.39, 1.45, 1.37, 1.37, 1.26, 1.35],
      '100 hits': [1.77, 1.44, 1.41, 1.7, 1.72, 1.48],
      '1k hits': [1.72, 1.52, 1.3, 1.62, 1.37, 1.09],
      '10k hits': [1.58, 1.38, 1.3, 1.45, 1.04, 0.974],
    }),
    goal: 2,
  },
  box3: { work: '3D box, 10 to 1k hits', peer: 'rbush-3d', floor: 5, goal: 15 },
  nearest: { work: 'Nearest 1 to 100', peer: 'flatbush', floor: 1.2, goal: 2.5, headline: true },
  ray: { work: 'First hit of a ray', peer: 'bvh.js or Rapier', floor: 2, goal: 3, headline: true },
  pairs: { work: 'All overlapping pairs', peer: 'box-intersect or flatbush', floor: 5, goal: 10, headline: true },
  convex: { work: 'A view cone by `convex`', ...FILTER },
  circles: { work: '`circles` around every player', ...FILTER },
  tick: { work: 'All move by `update`, then `tick`', peer: 'rebuilding flatbush', floor: 5, goal: 10, headline: true },
  tickAdvance: { work: 'All move by `advance`, then `tick`', peer: 'rebuilding flatbush', floor: 5 },
  tickHundredth: { work: '1% move, then `tick`', peer: 'rebuilding flatbush' },
  spawn: { work: '`spawn`, one by one', peer: 'rbush', floor: 1.5, goal: 4 },
  move: { work: '`move`, one by one', peer: 'rbush', floor: 10, goal: 25, headline: true },
  despawn: { work: '`despawn`, one by one', peer: 'rbush', floor: 10, goal: 25 },
  load: {
    work: 'Loading by `spawnMany`',
    peer: 'building flatbush',
    floor: asInLastRelease(0.35, { '': [0.668, 0.508, 0.535, 1.39, 1.31, 1.19] }),
    goal: 2,
    headline: true,
  },
  threadPolls: { work: 'Polling on two threads', ...THREAD },
  threadPackets: { work: 'Packets on two threads', ...THREAD },
} satisfies Record<string, Case>;

/** How many times as long a hard case takes as an easy one. */
export const CLIFFS = {
  aged: { work: 'Queries after 1,000 ticks, against a fresh load', limit: 1.3 },
  smallCells: { work: '`cellSize` up to 16× too small, against the best', limit: 2 },
  largeCells: { work: '`cellSize` up to 64× too large, against the best', limit: 2 },
  tables: { work: 'Queries on 20 tables, against one', limit: 2 },
  rareNearest: { work: '`nearest` on a rare or absent kind, against a common one', limit: 10 },
  rareRay: { work: 'A ray on a rare or absent kind, against a common one', limit: 10 },
  far: { work: 'Queries 1e10 from the origin', limit: 1.1 },
  giants: { work: 'Queries with 1% giant bodies elsewhere', limit: 1.5 },
  tenTimesQueries: { work: 'Queries with ten times the entities', limit: 2 },
  tenTimesWrites: { work: 'Ticks and loads with ten times the entities', limit: 15 },
  resident: { work: 'Queries on loaded cells of a persistent world', limit: 1.1 },
  pacedPackets: { work: 'Packets with `rates`, `maxBytes` and audiences, against without', limit: 2, goal: 1.2 },
  writeBetweenPackets: { work: 'Packets with a write after each, against without', limit: 1.5 },
  hugeQueries: { work: 'Queries past 2 GiB', limit: 2 },
} satisfies Record<string, Case>;

/** Times and sizes, most of them of one fixed world. */
export const FIGURES = {
  crowd: { work: 'Interest tick: a million movers, 20k observers, 600 in view', unit: 'ns', goal: 50 * MS },
  square: { work: 'Interest tick: 2,000 players in one square', unit: 'ns' },
  denseBytes: { work: 'A 2D circle, at 100 to a cell', unit: 'bytes', limit: 86.2, goal: 64, headline: true },
  loneBytes: { work: 'A 2D circle, alone in its cell', unit: 'bytes', limit: 379, goal: 100 },
  packetBytes: { work: 'A 2D move in a packet', unit: 'bytes', limit: 2.2, goal: 1.2, headline: true },
  pathBytes: { work: 'A move along a 2D path', unit: 'bytes', limit: 2.2, goal: 1.2 },
  pathBytes3: { work: 'A move along a 3D path', unit: 'bytes', limit: 3.5, goal: 2.2 },
  waypointsWithin: { work: 'A move between waypoints, within 5 cm', unit: 'bytes', limit: 0.6, goal: 0.3 },
  traceWithin: { work: 'A move along a 2D trace, within 5 cm', unit: 'bytes', limit: 1, goal: 0.5 },
  traceWithin3: { work: 'A move along a 3D trace, within 5 cm', unit: 'bytes' },
  packetsStateView: { work: 'Interest tick with packets', ...STATE_VIEW, floor: 90, goal: 200 },
  option: { work: 'Interest tick with packets and one option, against none' },
  siegeBytes: { work: 'A second of packets: 500 players in one view', unit: 'bytes', limit: 50e3, goal: 30e3 },
  siegeNearAge: { work: 'Under `maxBytes: 750`, most ticks that the nearest 20 lag', unit: 'count', limit: 0 },
  siegeAge: { work: 'Under `maxBytes: 750`, most ticks that anyone lags', unit: 'count', limit: 20 },
  siegeTick: { work: 'A tick of those 500 players', unit: 'ns' },
  siegeStateView: { work: 'A tick of those 500 players', ...STATE_VIEW, floor: 19, goal: 50 },
  siegeDecode: { work: '`Replica.apply` of their packets', peer: "Colyseus's decoder", goal: 5 },
  teamEyes: { work: 'A packet from 200 `eyes`', unit: 'ns' },
  observerBytes: { work: 'An observer with 600 in view', unit: 'bytes', limit: 8 * KIB },
  worldBytes: { work: 'An empty world', unit: 'bytes', limit: 256 * KIB },
  rollback: { work: '`snapshot` and `restore` of 10k entities', peer: 'rebuilding flatbush' },
  snapshotBytes: { work: 'An entity in a snapshot', unit: 'bytes' },
  hash: { work: '`hash` of 10k entities', unit: 'ns' },
  historyTick: { work: 'Moves and `tick` with `history`, against without' },
  pastShot: { work: 'First hit of a ray 5 ticks back, against one in the present' },
  pastBlast: { work: 'A circle of 20 hits 5 ticks back, against one in the present' },
  firstPastShot: { work: "A tick's first ray into the past, which indexes the tick's moves", unit: 'ns' },
  meta: { work: 'A `meta` of 100k keys', unit: 'ns' },
  checkpoint: { work: 'A checkpoint of 1M that all moved', peer: 'lmdb with a record each' },
  firstCheckpoint: { work: 'The first checkpoint after loading 1M', peer: 'lmdb with a record each' },
  emptySpace: { work: 'An empty space', unit: 'bytes', limit: KIB },
  instance: { work: 'Making a space with 1,000 entities, and dropping it', unit: 'ns', limit: 2 * MS },
  find: { work: '`find` among 1M parked players', peer: 'better-sqlite3', floor: 1, goal: 2 },
  trades: { work: 'Durable trades among them', peer: 'better-sqlite3', floor: 1, goal: 2 },
  savedTick: { work: 'A tick with default checkpoints', unit: 'ns' },
  unsavedTick: { work: 'The same tick in memory', unit: 'ns' },
  savedTickSpread: { work: 'The p99 of that against the median, with 1M movers', limit: 2 },
  stillBytes: { work: 'Written by a checkpoint of 2,000 scattered movers among 4M', unit: 'bytes', limit: 4 * MIB },
  turnoverBytes: { work: 'The same, if they are others each second', unit: 'bytes' },
  stillStall: { work: 'The longest stall of the event loop with those 2,000 movers', unit: 'ns', limit: 15 * MS },
  evictionStall: { work: 'The slowest query that loads and evicts in that world', unit: 'ns', limit: 15 * MS },
  shardSpeed: { work: 'Ticks of two shards on two cores', peer: 'one process with the whole world', floor: 1.5 },
  shardShare: { work: "The share of a shard's CPU that goes to sharding, with 5% near a border", limit: 0.2 },
  handOff: { work: 'Ticks of a hand-off, from leaving to arriving, p99, at 20 Hz', unit: 'count', limit: 4 },
  crossing: { work: 'The same from crossing the border, with the wait for a checkpoint', unit: 'count', limit: 4 },
  shardTraffic: { work: "A shard's traffic among 64, against among 4", limit: 2 },
  coldOpen: { work: 'Opening 20M saved entities', unit: 'ns', limit: 100 * MS },
  coldRead: { work: 'Reading them under a 128 MiB budget', unit: 'ns' },
  coldBytes: { work: "Peak anonymous memory of that, above Node's own", unit: 'bytes', limit: 160 * MIB },
  huge: { work: 'A world of 2.3 GiB', unit: 'ns' },
  importTime: { work: '`hinterland import` of a CSV', unit: 'ns' },
  importBytes: { work: 'Peak memory of that import', unit: 'bytes' },
} satisfies Record<string, Case>;

/** Shown only in the console. The limits on growth allow for V8's own allocations as it compiles. */
const CHECKS = {
  rareLoads: { work: 'Cells loaded needlessly for a rare or absent kind', unit: 'count', limit: 0 },
  slowestTick: { work: 'Slowest `tick` of 1,000, against 3 × median + 2 ms', limit: 1 },
  heapGrowth: { work: 'JS heap growth in a steady tick', unit: 'bytes', limit: 64 },
  hitBytes: { work: 'Allocation for each hit', unit: 'bytes', limit: 0.1 },
  churnGrowth: { work: 'Memory after long churn, against a tenth of the way', limit: 1.05 },
  fileGrowth: { work: 'The file after long churn, against halfway', limit: 1.1 },
} satisfies Record<string, Case>;

const ALL = { ...SPEED, ...CLIFFS, ...FIGURES, ...CHECKS };
export type CaseId = keyof typeof ALL;
export const CASES: Record<CaseId, Case> = ALL;
