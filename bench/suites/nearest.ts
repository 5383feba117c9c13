import type Flatbush from 'flatbush';
import type { World } from 'hinterland';
import { type Side, tune } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { flatbushVariants } from '../peers/flatbush.js';
import { asPoints, type Crowd } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { hitBuffer, OURS } from '../workload/queries.js';
import { loadWalkers } from '../workload/worlds.js';

const BATCHES = [
  { k: 1, count: 4096 },
  { k: 10, count: 2048 },
  { k: 100, count: 512 },
];

export async function raceNearest(bench: Bench, world: World, points: Crowd, indexes: Flatbush[]): Promise<void> {
  const cursor = world.query();
  // flatbush breaks ties in no set order, so entities on one spot are checked as the first of them.
  const firstOnSpot = (id: number): number => {
    const [x, y] = [points.x[id - idOf(0)], points.y[id - idOf(0)]];
    return Math.min(...indexes[0].search(x, y, x, y));
  };

  for (const { k, count } of BATCHES) {
    const { x, y } = placeProbes(points, count);
    const nearest: Side = {
      name: OURS,
      run(tally) {
        for (let i = 0; i < count; i++) {
          const hits = cursor.nearest(x[i], y[i], k).fill(hitBuffer);
          tally?.addIndices(i, hitBuffer.subarray(0, hits).map(firstOnSpot));
        }
      },
    };
    const neighbors = (index: Flatbush): Side => ({
      name: `flatbush(${index.nodeSize})`,
      run(tally) {
        let total = 0;
        for (let i = 0; i < count; i++) {
          const hits = index.neighbors(x[i], y[i], k);
          tally?.addIndices(i, hits.map(idOf).map(firstOnSpot));
          total += hits.length;
        }
        return total;
      },
    });
    const [ours, theirs] = await bench.race([nearest, tune(indexes.map(neighbors))], count);
    bench.speedUp(`Nearest ${k}`, ours, theirs, { peer: 'flatbush', atLeast: 2 });
  }
}

export const suite: Suite = {
  run(bench) {
    const points = asPoints(bench.crowd());
    return raceNearest(bench, loadWalkers(points).world, points, flatbushVariants(points));
  },
};
