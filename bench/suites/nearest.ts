import type Flatbush from 'flatbush';
import { type Side, tune } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { flatbushVariants } from '../peers/flatbush.js';
import { asPoints } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { hitBuffer, OURS } from '../workload/queries.js';

const BATCHES = [
  { k: 1, count: 4096 },
  { k: 10, count: 2048 },
  { k: 100, count: 512 },
];

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const points = asPoints(bench.crowd());
    const cursor = (await bench.loader.walkers(points)).world.query();
    const indexes = flatbushVariants(points);
    // flatbush breaks ties in no set order, so entities at one position are checked as the first of them.
    const firstAtPosition = (id: number): number => {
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
            tally?.addIndices(i, hitBuffer.subarray(0, hits).map(firstAtPosition));
          }
        },
      };
      const neighbors = (index: Flatbush): Side => ({
        name: `flatbush(${index.nodeSize})`,
        run(tally) {
          let total = 0;
          for (let i = 0; i < count; i++) {
            const hits = index.neighbors(x[i], y[i], k);
            tally?.addIndices(i, hits.map(idOf).map(firstAtPosition));
            total += hits.length;
          }
          return total;
        },
      });
      const [ours, theirs] = await bench.race([nearest, tune(indexes.map(neighbors))], count);
      bench.compare('nearest', ours, theirs, `k = ${k}`);
    }
  },
};
