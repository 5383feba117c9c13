import KDBush from 'kdbush';
import { type Side, tune } from '../harness/race.js';
import { formatHits } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { gridWithin, tunedGrid } from '../peers/grid-queries.js';
import { asPoints, type Crowd } from '../workload/crowd.js';
import { hitsThatFit, type Probes, probesFor } from '../workload/probes.js';
import { circleFill } from '../workload/queries.js';

const HITS = [20, 150, 600];
const NODE_SIZES = [16, 64];

function buildKdbush({ size, x, y }: Crowd, nodeSize: number): KDBush {
  const index = new KDBush(size, nodeSize);
  for (let i = 0; i < size; i++) index.add(x[i], y[i]);
  return index.finish();
}

/** `withinInto` is `within` without the allocation. */
function kdbushWithin(index: KDBush, { count, x, y, reach }: Probes, out: Int32Array): Side {
  return {
    name: `kdbush(${index.nodeSize})`,
    run(tally) {
      for (let i = 0; i < count; i++) {
        const hits = index.withinInto(x[i], y[i], reach, out);
        tally?.addIndices(i, out, hits);
      }
    },
  };
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const points = asPoints(bench.crowd());
    const cursor = (await bench.loader.walkers(points)).world.query();
    const indexes = NODE_SIZES.map((nodeSize) => buildKdbush(points, nodeSize));
    const out = new Int32Array(points.size);
    for (const hits of hitsThatFit(HITS, points.size)) {
      const probes = probesFor(points, hits, (x, y, reach) => indexes[0].withinInto(x, y, reach, out));
      const sides = [circleFill(cursor, probes), tune(indexes.map((index) => kdbushWithin(index, probes, out)))];
      if (bench.wants('circleGrid')) sides.push(gridWithin(tunedGrid(points, probes, 'static'), probes));
      const [ours, kdbush, grid] = await bench.race(sides, probes.count);
      bench.compare('circle', ours, kdbush, formatHits(hits));
      if (grid) bench.compare('circleGrid', ours, grid, formatHits(hits));
    }
  },
};
