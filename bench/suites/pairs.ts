import boxIntersect from 'box-intersect';
import { fastest, type Side, verify } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { buildFlatbush } from '../peers/flatbush.js';
import type { Crowd } from '../workload/crowd.js';
import { OURS } from '../workload/queries.js';
import { type Bounds, boundsOf } from '../workload/worlds.js';

const NODE_SIZES = [8, 16];
/** A peer that takes this long and is clearly behind another is checked but not timed again. */
const SLOW_MS = 300;
const CLEARLY_BEHIND = 1.3;

type Visit = (a: number, b: number) => void;

/** `findPairs` visits each pair once, in either order, by index or, with a `base` of 0, by id. */
function pairSide(name: string, base: number, findPairs: (visit: Visit) => void): Side {
  return {
    name,
    run(tally) {
      let bits = 0;
      findPairs((a, b) => {
        bits ^= a ^ b;
        tally?.add(Math.min(a, b) + base, Math.max(a, b) + base);
      });
      return bits;
    },
  };
}

function flatbushPairs(crowd: Crowd, nodeSize: number): Side {
  return pairSide(`flatbush(${nodeSize})`, idOf(0), (visit) => {
    const index = buildFlatbush(crowd, nodeSize);
    let a = 0;
    const visitLater = (b: number): void => {
      if (b > a) visit(a, b);
    };
    // Taking the boxes in the index's own order keeps each search in the cache.
    index.search(-Infinity, -Infinity, Infinity, Infinity, (item, minX, minY, maxX, maxY) => {
      a = item;
      index.search(minX, minY, maxX, maxY, visitLater);
    });
  });
}

function boxIntersectPairs({ minX, minY, maxX, maxY }: Bounds): Side {
  const boxes = Array.from(minX, (_, i) => [minX[i], minY[i], maxX[i], maxY[i]]);
  return pairSide('box-intersect', idOf(0), (visit) => boxIntersect(boxes, visit));
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = bench.crowd();
    const cursor = (await bench.loader.boxes(crowd)).query();
    const pairs = pairSide(OURS, 0, (visit) => cursor.pairs(visit));
    const peers = [boxIntersectPairs(boundsOf(crowd)), ...NODE_SIZES.map((nodeSize) => flatbushPairs(crowd, nodeSize))];

    const { runMs } = verify([...peers, pairs]);
    const bestMs = Math.min(...runMs.slice(0, peers.length));
    const fastPeers = peers.filter((_, i) => runMs[i] < Math.max(SLOW_MS, CLEARLY_BEHIND * bestMs));
    const [ours, ...theirs] = await bench.time([pairs, ...fastPeers], 1, bestMs);
    bench.compare('pairs', ours, fastest(theirs));
  },
};
