// Bytes for each visible moving entity in each tick, with everything in the packet counted.
import { basename } from 'node:path';
import { type Schema, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import type { Suite } from '../harness/suite.js';
import { type Place, type Recording, readTrace, walkWaypoints } from '../workload/paths.js';
import { Random } from '../workload/random.js';

const IN_VIEW = 150;
const TICKS = 1200;
const TOLERANCE = 0.05;
const STEP = 0.01;
/** Copies of a recording are shifted by up to this much on each axis. */
const SCATTER = 50;

/** Plays enough copies of the recording, each from its own place and time, to fill a view. */
function bytesPerMove({ is3D, frames }: Recording, tolerance: number): number {
  const world = new World();
  const table = world.table<Schema>('mover', { shape: is3D ? 'sphere' : 'circle', tolerance });
  const observer = world.observe({ x: 0, y: 0, radius: 1000 });
  const replica = new Replica();
  const random = new Random(frames.length);
  const population = frames.reduce((sum, { size }) => sum + size, 0) / frames.length;
  const copies = Array.from({ length: Math.ceil(IN_VIEW / population) }, (_, copy) => ({
    start: copy === 0 ? 0 : random.below(frames.length),
    shift: [random.next() * SCATTER, random.next() * SCATTER, 0],
    live: new Map<number, { id: number; place: Place }>(),
  }));
  let [bytes, moves] = [0, 0];
  for (let tick = 0; tick < TICKS; tick++) {
    for (const { start, shift, live } of copies) {
      const frame = frames[(start + tick) % frames.length];
      for (const [key, { id }] of live) if (!frame.has(key) && live.delete(key)) world.despawn(id);
      for (const [key, place] of frame) {
        const [x, y, z] = place.map((value, axis) => value + shift[axis]);
        const before = live.get(key);
        if (before !== undefined) world.move(before.id, x, y, is3D ? z : undefined);
        if (before?.place.some((value, axis) => value !== place[axis])) moves++;
        live.set(key, { id: before?.id ?? table.spawn({ x, y, ...(is3D && { z }) }), place });
      }
    }
    world.tick();
    const packet = observer.encode();
    bytes += packet.length;
    replica.apply(packet);
    for (const id of table) {
      for (const axis of is3D ? ['x', 'y', 'z'] : ['x', 'y']) {
        const error = Math.abs(Number(replica.get(id)?.[axis]) - Number(table.get(id, axis)));
        if (!(error <= Math.max(tolerance, STEP / 2) + 1e-9)) throw new Error(`${axis} of ${id} is off by ${error}.`);
      }
    }
  }
  return bytes / moves;
}

export const suite: Suite = {
  fixedSize: IN_VIEW,
  async run(bench) {
    const waypoints = walkWaypoints(IN_VIEW, TICKS);
    bench.report('pathBytes', bytesPerMove(waypoints, 0), 'waypoints');
    bench.report('waypointsWithin', bytesPerMove(waypoints, TOLERANCE));
    for (const path of bench.options.traces) {
      const trace = readTrace(path);
      const name = basename(path, '.csv');
      bench.report(trace.is3D ? 'pathBytes3' : 'pathBytes', bytesPerMove(trace, 0), name);
      bench.report(trace.is3D ? 'traceWithin3' : 'traceWithin', bytesPerMove(trace, TOLERANCE), name);
    }
  },
};
