// `convex` and `circles`, against what a user would write without them: a box query and a filter.
import type { Cursor } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { buildFlatbush } from '../peers/flatbush.js';
import { asPoints } from '../workload/crowd.js';
import { inCircles, type Probes, probesFor } from '../workload/probes.js';
import { hitBuffer, OURS } from '../workload/queries.js';
import { Random } from '../workload/random.js';

const BY_HAND = 'box + filter';
const HITS_IN_RANGE = { cone: 600, player: 150 };
const ENTITIES_PER_PLAYER = 200;
const NUMBERS_PER_PLANE = 4;

const centres = { x: new Float64Array(hitBuffer.length), y: new Float64Array(hitBuffer.length) };

interface Cone {
  planes: number[];
  minX: number;
  minY: number;
  maxX: number;
  maxY: number;
}

/** Triangles with a right angle at the eye. */
function makeCones({ count, x, y, reach }: Probes): Cone[] {
  const random = new Random(count);
  return Array.from({ length: count }, (_, i) => {
    const heading = random.angle();
    const [dx, dy] = [reach * Math.cos(heading), reach * Math.sin(heading)];
    const xs = [x[i], x[i] + dx + dy, x[i] + dx - dy];
    const ys = [y[i], y[i] + dy - dx, y[i] + dy + dx];
    const planes = xs.flatMap((_, from) => {
      const to = (from + 1) % xs.length;
      const [nx, ny] = [ys[from] - ys[to], xs[to] - xs[from]];
      return [nx, ny, 0, -nx * xs[from] - ny * ys[from]];
    });
    return { planes, minX: Math.min(...xs), minY: Math.min(...ys), maxX: Math.max(...xs), maxY: Math.max(...ys) };
  });
}

/** Keeps, in place, the hits on the inner side of the three planes. */
function keepInside(planes: number[], hits: number): number {
  const [ax, ay, , ad] = planes;
  const [bx, by, , bd] = planes.slice(NUMBERS_PER_PLANE);
  const [cx, cy, , cd] = planes.slice(2 * NUMBERS_PER_PLANE);
  const { x, y } = centres;
  let kept = 0;
  for (let i = 0; i < hits; i++) {
    hitBuffer[kept] = hitBuffer[i];
    kept +=
      +(ax * x[i] + ay * y[i] + ad >= 0) & +(bx * x[i] + by * y[i] + bd >= 0) & +(cx * x[i] + cy * y[i] + cd >= 0);
  }
  return kept;
}

function coneSide(name: string, cones: Cone[], fill: (cone: Cone) => number): Side {
  return {
    name,
    run(tally) {
      for (let i = 0; i < cones.length; i++) {
        const hits = fill(cones[i]);
        tally?.addIds(i, hitBuffer, hits);
      }
    },
  };
}

function unionSides(cursor: Cursor, { count, x, y, reach }: Probes, entities: number): Side[] {
  const union = new Float64Array(entities + 1);
  const stampOfId = new Int32Array(entities + 1);
  let stamp = 0;
  const unionByHand = (): number => {
    let kept = 0;
    stamp++;
    for (let i = 0; i < count; i++) {
      const hits = cursor.box(x[i] - reach, y[i] - reach, x[i] + reach, y[i] + reach).fill(hitBuffer, centres);
      for (let hit = 0; hit < hits; hit++) {
        const dx = centres.x[hit] - x[i];
        const dy = centres.y[hit] - y[i];
        const id = hitBuffer[hit] | 0;
        if (dx * dx + dy * dy > reach * reach || stampOfId[id] === stamp) continue;
        stampOfId[id] = stamp;
        union[kept++] = id;
      }
    }
    return kept;
  };
  const side = (name: string, fill: () => number): Side => ({
    name,
    run(tally) {
      const hits = fill();
      tally?.addIds(0, union, hits);
    },
  });
  return [side(OURS, () => cursor.circles(x, y, reach).fill(union)), side(BY_HAND, unionByHand)];
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const points = asPoints(bench.crowd());
    const cursor = (await bench.loader.walkers(points)).world.query();
    const countHits = inCircles(buildFlatbush(points));

    const cones = makeCones(probesFor(points, HITS_IN_RANGE.cone, countHits));
    const coneSides = [
      coneSide(OURS, cones, ({ planes }) => cursor.convex(planes).fill(hitBuffer)),
      coneSide(BY_HAND, cones, ({ planes, minX, minY, maxX, maxY }) =>
        keepInside(planes, cursor.box(minX, minY, maxX, maxY).fill(hitBuffer, centres)),
      ),
    ];
    const [convex, filtered] = await bench.race(coneSides, cones.length);
    bench.compare('convex', convex, filtered);

    const players = probesFor(points, HITS_IN_RANGE.player, countHits, Math.ceil(points.size / ENTITIES_PER_PLAYER));
    const [circles, merged] = await bench.race(unionSides(cursor, players, points.size));
    bench.compare('circles', circles, merged);
  },
};
