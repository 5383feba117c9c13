// Polling and encoding on two workers, against the world's own thread doing it all. The time of `share`, with its
// messages, counts; moving the entities, which only the world's own thread can do, does not.
import assert from 'node:assert/strict';
import { startWorkers } from 'hinterland/workers';
import { median, type Timing } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import { asPoints } from '../workload/crowd.js';
import type setUp from '../workload/poll-tasks.js';
import { makePoller } from '../workload/poll-tasks.js';
import { hitsThatFit } from '../workload/probes.js';
import { makeScene, observeScene, type Scene } from '../workload/scene.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const IN_VIEW = [150, 600];
const THREADS = 2;
/** Each worker compiles the engine for itself, so warming up takes more ticks than usual. */
const WARM_UP_POLLS = 40_000;
const TIMED_POLLS = { quick: 18_000, full: 40_000 };
const MIN_TIMED_TICKS = 5;

type Work = () => unknown;

/** Times both sides on every tick, alternating which goes first, since that one finds the moved entities in the cache. */
async function raceTicks(bench: Bench, observers: number, step: Work, sides: [Work, Work]): Promise<[Timing, Timing]> {
  const samples: number[][] = [[], []];
  const ticks = Math.max(TIMED_POLLS[bench.options.quick ? 'quick' : 'full'] / observers, MIN_TIMED_TICKS);
  for (let tick = -Math.ceil(WARM_UP_POLLS / observers); tick < ticks; tick++) {
    step();
    for (const side of tick % 2 === 0 ? [0, 1] : [1, 0]) {
      const startMs = performance.now();
      await sides[side]();
      if (tick >= 0) samples[side].push((performance.now() - startMs) * 1e6);
    }
  }
  return [
    { name: `${THREADS} workers`, ns: median(samples[0]) },
    { name: 'one thread', ns: median(samples[1]) },
  ];
}

async function raceThreads(bench: Bench, scene: Scene, inView: string): Promise<void> {
  const game = loadWalkers(scene.crowd);
  const { world } = game;
  const { radius } = scene;
  const followed = Array.from(scene.followed, idOf);
  const tasks = new URL('../workload/poll-tasks.js', import.meta.url);
  const workers = await startWorkers<typeof setUp>(world, { threads: THREADS, tasks });
  const step = (): void => {
    updateAll(game);
    world.tick();
  };

  const pollHere = makePoller(world, followed, radius);
  const pollThere = (tallies: boolean) => world.share(() => workers.run('poll', tallies));
  await world.share(() => workers.run('observe', followed, radius));
  const polling = await raceTicks(bench, followed.length, step, [() => pollThere(false), () => pollHere(false)]);
  step();
  const sum = (tallies: Tally[]): number[] => [
    tallies.reduce((count, tally) => count + tally.count, 0),
    tallies.reduce((checksum, tally) => (checksum + (tally.checksum ?? 0)) >>> 0, 0),
  ];
  assert.deepEqual(sum((await pollThere(true)) as Tally[]), sum([pollHere(true) as Tally]), 'The polls differ');
  bench.compare('threadPolls', ...polling, inView);

  const [local, remote] = [observeScene(game, scene), followed.map((follow) => workers.observe({ follow, radius }))];
  const encodeHere = (): Uint8Array[] => local.map((observer) => observer.encode());
  const encodeThere = (): Promise<Uint8Array[]> => world.share(() => workers.encode(remote));
  const encoding = await raceTicks(bench, followed.length, step, [encodeThere, encodeHere]);
  step();
  const lengths = (packets: Uint8Array[]): number[] => packets.map(({ length }) => length);
  assert.deepEqual(lengths(await encodeThere()), lengths(encodeHere()), 'The packets differ');
  bench.compare('threadPackets', ...encoding, inView);
  await workers.close();
}

export const suite: Suite = {
  minSize: 100_000,
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) {
      await raceThreads(bench, makeScene(points, inView), `${inView} in view`);
    }
  },
};
