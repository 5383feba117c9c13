// What `history` adds to a tick, and what a shot at a past tick costs beside the same shot in the present.
import { type Cursor, World } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { buildFlatbush } from '../peers/flatbush.js';
import type { Crowd } from '../workload/crowd.js';
import { inCircles, placeProbes, probesFor } from '../workload/probes.js';
import { circleFill } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { CELL_SIZE, RAY_RANGE } from '../workload/settings.js';
import { moveSome, updateAll, Walk } from '../workload/walk.js';
import { loadWalkers, WALKER, type WalkerWorld, walkerColumns } from '../workload/worlds.js';
import { tickSide } from './ticks.js';

const HISTORY = 8;
/** A quarter of a second at 20 Hz. */
const LAG = 5;
const SHOTS = 2048;
const BLAST_HITS = 20;
const FEW = 0.01;

type Motion = (crowd: Crowd) => (game: WalkerWorld) => void;

const MOTIONS: Record<string, Motion> = {
  'all move': () => updateAll,
  '1% move': (crowd) => {
    const walk = new Walk(crowd);
    return (game) => moveSome(game, walk, FEW);
  },
};

function loadWithHistory(crowd: Crowd): WalkerWorld {
  const world = new World({ cellSize: CELL_SIZE });
  const walkers = world.table('walker', { ...WALKER, history: HISTORY });
  walkers.spawnMany(walkerColumns(crowd));
  return { world, walkers };
}

/** Takes the first hit of each ray. With `game`, each hit is also written to, as damage would be. */
function shots(name: string, crowd: Crowd, cursor: Cursor, game?: WalkerWorld): Side {
  const { x, y } = placeProbes(crowd, SHOTS);
  const random = new Random(SHOTS);
  const headings = x.map(() => random.angle());
  const [dx, dy] = [headings.map(Math.cos), headings.map(Math.sin)];
  let writes = 0;
  return {
    name,
    run(tally) {
      let bits = 0;
      for (let i = 0; i < SHOTS; i++) {
        if (!cursor.ray(x[i], y[i], dx[i], dy[i], RAY_RANGE).moveNext()) continue;
        const { id } = cursor.current;
        game?.walkers.set(id, 'category', ++writes);
        tally?.add(i, id);
        bits ^= id;
      }
      return bits;
    },
  };
}

async function run(bench: Bench, variant: string, motion: Motion): Promise<void> {
  const crowd = bench.crowd();
  const [recorded, plain] = [loadWithHistory(crowd), loadWalkers(crowd)];
  const ticks = [tickSide(recorded, crowd, motion(crowd), 'history'), tickSide(plain, crowd, motion(crowd), 'none')];
  // The first round of the ring allocates its frames.
  for (let tick = 0; tick <= HISTORY; tick++) for (const side of ticks) side.run();
  const [slower, faster] = await bench.race(ticks);
  bench.compare('historyTick', slower, faster, variant);

  // The plain world stays behind, so its present is the other's past and their answers must agree.
  for (let tick = 0; tick < LAG; tick++) ticks[0].run();
  const rewound = (lag: number): Cursor => recorded.world.query().at(recorded.world.ticks - lag);
  const present = shots('present', crowd, plain.world.query());
  const [past, now] = await bench.race([shots('past', crowd, rewound(LAG)), present], SHOTS);
  bench.compare('pastShot', past, now, variant);
  const [between, whole] = await bench.time([shots('past', crowd, rewound(LAG - 0.5)), present], SHOTS);
  bench.compare('pastShot', between, whole, `${variant}, between ticks`);
  const blasts = probesFor(crowd, BLAST_HITS, inCircles(buildFlatbush(crowd)));
  const [pastBlast, blast] = await bench.race(
    [circleFill(rewound(LAG), blasts, 'past'), circleFill(plain.world.query(), blasts, 'present')],
    blasts.count,
  );
  bench.compare('pastBlast', pastBlast, blast, variant);
  const [pastHurts, nowHurts] = await bench.race(
    [shots('past', crowd, rewound(LAG), recorded), shots('present', crowd, plain.world.query(), plain)],
    SHOTS,
  );
  bench.compare('pastShot', pastHurts, nowHurts, `${variant}, a write after each hit`);

  // The first shot of a tick indexes the newest frame.
  const cursor = recorded.world.query();
  const [indexing] = await bench.time([
    {
      name: 'past',
      prepare: () => void ticks[0].run(),
      run: () =>
        cursor
          .at(recorded.world.ticks - 0.5)
          .ray(crowd.x[0], crowd.y[0], 1, 1, RAY_RANGE)
          .moveNext(),
    },
  ]);
  bench.report('firstPastShot', indexing.ns, variant);
}

export const suite: Suite = {
  async run(bench) {
    for (const [variant, motion] of Object.entries(MOTIONS)) await run(bench, variant, motion);
  },
};
