// Worlds that the engine was not tuned for. All use the default cell size.
import { Random } from '../workload/random.js';

type Body = [x: number, y: number, z: number, radius: number];
export type Bodies = Record<'x' | 'y' | 'z' | 'radius', Float64Array>;

export interface Setting {
  /** How far an entity walks in a tick. */
  stride: number;
  body(random: Random, size: number, index: number): Body;
}

const STAR_SYSTEMS = 6;

export const SETTINGS: Record<string, Setting> = {
  corridor: {
    stride: 0.3,
    body: (random, size) => [random.next() * size * 2, random.next() * 8 - 4, random.next() * 3, 0.4],
  },
  space: {
    stride: 20,
    body(random) {
      const system = random.below(STAR_SYSTEMS);
      const [orbit, angle] = [random.logWithin({ min: 100, max: 1e5 }), random.angle()];
      const isPlanet = orbit > 2e4 && random.next() < 0.001;
      const radius = isPlanet ? 1000 : random.logWithin({ min: 0.05, max: 5 });
      const [x, y] = [system * 3e9 + orbit * Math.cos(angle), (system % 3) * -7e9 + orbit * Math.sin(angle)];
      return [x, y, (random.next() - 0.5) * orbit * 0.2, radius];
    },
  },
  tiles: {
    stride: 1,
    body(_, size, index) {
      const width = Math.ceil(Math.sqrt(size));
      return [index % width, Math.floor(index / width), 0, 0.5];
    },
  },
  battle: {
    stride: 0.2,
    body(random, size) {
      // Two armies, thickest where they meet.
      const front = Math.sqrt(size) * 2;
      const depth = (random.next() - random.next()) * front * 0.25;
      return [5000 + depth, 5000 + random.next() * front, random.next() * 2, 0.4];
    },
  },
};

export function makeBodies(setting: Setting, size: number): Bodies {
  const random = new Random(size);
  const [x, y, z, radius] = Array.from({ length: 4 }, () => new Float64Array(size));
  for (let i = 0; i < size; i++) [x[i], y[i], z[i], radius[i]] = setting.body(random, size, i);
  return { x, y, z, radius };
}
