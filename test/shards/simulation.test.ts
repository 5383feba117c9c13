// More seeds, and a realm of 64 shards: SHARD_SEEDS=100-200 npx vitest run test/shards/simulation.test.ts

import { expect, test } from 'vitest';
import { temporaryDirectory } from '../persistence/support.js';
import { simulate } from './simulation/simulation.js';

const SIZES = [2, 3, 4, 6];
const [first, last = first] = (process.env.SHARD_SEEDS ?? '2-4').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, at) => first + at);
const scenarios = [
  ...seeds.map((seed) => ({ seed, shards: SIZES[seed % SIZES.length], ticks: 200 })),
  { seed: first, shards: process.env.SHARD_SEEDS === undefined ? 12 : 64, ticks: 40 },
];

test.each(scenarios)(
  '$shards shards agree with one world after faults, with seed $seed',
  async (scenario) => {
    const { handOffs } = await simulate({ ...scenario, directory: temporaryDirectory() });
    expect(handOffs).toBeGreaterThan(0);
  },
  600_000,
);
