import type { Cursor } from 'hinterland';
import { fastest, type Side } from '../harness/race.js';
import { LARGE_WORLD } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { buildFlatbush } from '../peers/flatbush.js';
import {
  BvhCaster,
  entryDistance,
  type Ray,
  type RayCaster,
  rapierCaster2,
  rapierCaster3,
} from '../peers/ray-casters.js';
import { type Crowd, snap, snapCrowd } from '../workload/crowd.js';
import { placeProbes } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { RAY_RANGE } from '../workload/settings.js';

const RAYS = 2048;
/** An aimed ray points at the 20th nearest entity to its origin. */
const TARGET_RANK = 20;
/** Rapier works in f32 and the peers break ties freely, so a first hit must lead by this much to be checked. */
const CLEAR_LEAD = 0.01;

/** Every other ray is aimed at an entity nearby; the rest go level in any direction, and may miss. */
function makeRays(crowd: Crowd, bvh: BvhCaster, isFlat: boolean): Ray[] {
  const origins = placeProbes(crowd, RAYS);
  const index = buildFlatbush(crowd);
  const random = new Random(RAYS);
  const rays = Array.from({ length: RAYS }, (_, i): Ray => {
    const [x, y, z] = [snap(origins.x[i]), snap(origins.y[i]), isFlat ? 0 : snap(origins.z[i])];
    const target = index.neighbors(x, y, TARGET_RANK)[TARGET_RANK - 1];
    const heading = random.angle();
    // Aiming a little off centre keeps a ray from passing exactly through corners of the snapped boxes.
    const [dx, dy, dz] =
      i % 2 === 0
        ? [crowd.x[target] - x + random.next() / 10, crowd.y[target] - y + random.next() / 10, crowd.z[target] - z]
        : [Math.cos(heading), Math.sin(heading), isFlat ? 0 : random.next() / 100];
    const length = Math.hypot(dx, dy, dz);
    return { x, y, z, dx: Math.fround(dx / length), dy: Math.fround(dy / length), dz: Math.fround(dz / length) };
  });
  return rays.filter((ray) => {
    const distances: number[] = [];
    bvh.eachHit(ray, (hit) => distances.push(entryDistance(crowd, hit, ray)));
    const [first = 0, second = Infinity] = distances.sort((a, b) => a - b);
    return second - first > CLEAR_LEAD;
  });
}

function castAll(caster: RayCaster, rays: Ray[]): Side {
  return {
    name: caster.name,
    run(tally) {
      let bits = 0;
      for (let i = 0; i < rays.length; i++) {
        const id = caster.firstHit(rays[i]);
        if (id !== 0) tally?.add(i, id);
        bits ^= id;
      }
      return bits;
    },
  };
}

const firstOf = (cursor: Cursor): number => (cursor.moveNext() ? cursor.current.id : 0);

async function raceRays(bench: Bench, crowd: Crowd, isFlat: boolean): Promise<void> {
  const cursor = (await bench.loader[isFlat ? 'boxes' : 'boxes3'](crowd)).query();
  const firstHit: RayCaster['firstHit'] = isFlat
    ? ({ x, y, dx, dy }) => firstOf(cursor.ray(x, y, dx, dy, RAY_RANGE))
    : ({ x, y, z, dx, dy, dz }) => firstOf(cursor.ray3(x, y, z, dx, dy, dz, RAY_RANGE));
  const bvh = new BvhCaster(crowd);
  const rapier = await (isFlat ? rapierCaster2 : rapierCaster3)(crowd);
  const rays = makeRays(crowd, bvh, isFlat);
  const sides = [{ name: OURS, firstHit }, bvh, rapier].map((caster) => castAll(caster, rays));
  const [ours, ...peers] = await bench.race(sides, rays.length);
  rapier.free?.();
  bench.compare('ray', ours, fastest(peers), isFlat ? '2D' : '3D');
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const crowd = snapCrowd(bench.crowd());
    await raceRays(bench, { ...crowd, z: new Float64Array(crowd.size) }, true);
    // Building the peers takes most of this suite's time, so larger worlds are timed only in 2D.
    if (crowd.size <= LARGE_WORLD) await raceRays(bench, crowd, false);
  },
};
