// Queries on a world after 1,000 ticks of motion and churn, against a fresh load of the same entities.
import { World } from 'hinterland';
import { median } from '../harness/race.js';
import { formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { buildFlatbush } from '../peers/flatbush.js';
import { drifted, loadAged } from '../workload/aging.js';
import { asPoints } from '../workload/crowd.js';
import { inBoxes, inCircles, probesFor } from '../workload/probes.js';
import { boxFill, circleFill } from '../workload/queries.js';
import { loadWalkers, WALKER, walkerColumns } from '../workload/worlds.js';

const QUERIES = [
  { shape: 'box', hits: 10, side: boxFill, counter: inBoxes },
  { shape: 'box', hits: 500, side: boxFill, counter: inBoxes },
  { shape: 'circle', hits: 150, side: circleFill, counter: inCircles },
];

export const suite: Suite = {
  async run(bench) {
    const points = drifted(asPoints(bench.crowd()));
    const aged = new World();
    const tickMs = loadAged(aged, aged.table('walker', WALKER), walkerColumns(points), points);
    const [slowestMs, medianMs] = [Math.max(...tickMs), median(tickMs)];
    const details = `slowest ${formatValue(slowestMs * 1e6, 'ns')}, median ${formatValue(medianMs * 1e6, 'ns')}`;
    bench.report('slowestTick', slowestMs / (3 * medianMs + 2), '', details);

    const index = buildFlatbush(points);
    const fresh = loadWalkers(points).world;
    for (const { shape, hits, side, counter } of QUERIES) {
      const probes = probesFor(points, hits, counter(index));
      const sides = [side(aged.query(), probes, 'aged'), side(fresh.query(), probes, 'fresh')];
      const [hard, easy] = await bench.race(sides, probes.count);
      bench.compare('aged', hard, easy, `${shape}, ${hits} hits`);
    }
  },
};
