import { tune } from '../harness/race.js';
import { formatHits } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { flatbushSearch, flatbushVariants } from '../peers/flatbush.js';
import { hitsThatFit, inBoxes, probesFor } from '../workload/probes.js';
import { boxCount, boxFill, boxMoveNext } from '../workload/queries.js';

const HITS = [1, 10, 100, 1000, 10_000];

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = bench.crowd();
    const cursor = (await bench.loader.boxes(crowd)).query();
    const indexes = flatbushVariants(crowd);
    for (const hits of hitsThatFit(HITS, crowd.size)) {
      const probes = probesFor(crowd, hits, inBoxes(indexes[0]));
      const sides = [
        tune(indexes.map((index) => flatbushSearch(index, probes))),
        boxFill(cursor, probes),
        boxMoveNext(cursor, probes),
      ];
      if (bench.wants('boxCount')) sides.push(boxCount(cursor, probes));
      const [flatbush, fill, moveNext, count] = await bench.race(sides, probes.count);
      if (hits === 1) bench.compare('boxOneHit', fill, flatbush);
      else bench.compare('box', fill, flatbush, formatHits(hits));
      bench.compare('boxMoveNext', moveNext, flatbush, formatHits(hits));
      if (count) bench.compare('boxCount', count, flatbush, formatHits(hits));
    }
  },
};
