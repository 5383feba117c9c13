import Flatbush from 'flatbush';
import type { Side } from '../harness/race.js';
import type { Crowd } from '../workload/crowd.js';
import type { Probes } from '../workload/probes.js';

/** Queries are tried on each of these, and the fastest is the peer. Builds use the default, 16. */
const NODE_SIZES = [8, 16, 32];

export function buildFlatbush({ size, x, y, radius }: Crowd, nodeSize?: number): Flatbush {
  const index = new Flatbush(size, nodeSize);
  for (let i = 0; i < size; i++) index.add(x[i] - radius[i], y[i] - radius[i], x[i] + radius[i], y[i] + radius[i]);
  index.finish();
  return index;
}

export const flatbushVariants = (crowd: Crowd): Flatbush[] =>
  NODE_SIZES.map((nodeSize) => buildFlatbush(crowd, nodeSize));

export function flatbushSearch(index: Flatbush, { count, x, y, reach }: Probes): Side {
  return {
    name: `flatbush(${index.nodeSize})`,
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const hits = index.search(x[i] - reach, y[i] - reach, x[i] + reach, y[i] + reach);
        tally?.addIndices(i, hits);
        total += hits.length;
      }
      return total;
    },
  };
}
