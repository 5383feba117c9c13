import type { Cursor } from 'hinterland';
import { type BBox, RBush3D } from 'rbush-3d';
import type { Side } from '../harness/race.js';
import { formatHits } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { hitsThatFit, type Probes, probesFor } from '../workload/probes.js';
import { hitBuffer, OURS } from '../workload/queries.js';
import { boundsOf } from '../workload/worlds.js';

const HITS = [10, 100, 1000];
const NODE_SIZE = 32;

function cube(x: number, y: number, z: number, reach: number): BBox {
  return { minX: x - reach, minY: y - reach, minZ: z - reach, maxX: x + reach, maxY: y + reach, maxZ: z + reach };
}

function box3Fill(cursor: Cursor, { count, x, y, z, reach }: Probes): Side {
  return {
    name: OURS,
    run(tally) {
      for (let i = 0; i < count; i++) {
        cursor.box3(x[i] - reach, y[i] - reach, z[i] - reach, x[i] + reach, y[i] + reach, z[i] + reach);
        const hits = cursor.fill(hitBuffer);
        tally?.addIds(i, hitBuffer, hits);
      }
    },
  };
}

function treeSearch(tree: RBush3D, { count, x, y, z, reach }: Probes): Side {
  return {
    name: 'rbush-3d',
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const items = tree.search(cube(x[i], y[i], z[i], reach));
        if (tally) for (const item of items) tally.add(i, item.id);
        total += items.length;
      }
      return total;
    },
  };
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = bench.crowd();
    const cursor = (await bench.loader.boxes3(crowd)).query();
    const { minX, minY, minZ, maxX, maxY, maxZ } = boundsOf(crowd);
    const items = Array.from(minX, (_, i) => ({
      minX: minX[i],
      minY: minY[i],
      minZ: minZ[i],
      maxX: maxX[i],
      maxY: maxY[i],
      maxZ: maxZ[i],
      id: idOf(i),
    }));
    // Its bulk `load` cuts these worlds into thin slices, which it then searches several times more slowly.
    const tree = new RBush3D(NODE_SIZE);
    for (const item of items) tree.insert(item);

    for (const hits of hitsThatFit(HITS, crowd.size)) {
      const probes = probesFor(crowd, hits, (x, y, reach, z) => tree.search(cube(x, y, z, reach)).length);
      const [ours, theirs] = await bench.race([box3Fill(cursor, probes), treeSearch(tree, probes)], probes.count);
      bench.compare('box3', ours, theirs, formatHits(hits));
    }
  },
};
