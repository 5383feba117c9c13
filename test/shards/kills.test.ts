import { expect, test } from 'vitest';
import { hasNatsServer } from '../../docs/examples/realm/nats-server.js';
import { temporaryDirectory } from '../persistence/support.js';
import { soak } from './soak/kills.js';

test.skipIf(!process.env.CI && !hasNatsServer())(
  'killed shards and a killed server lose and double nothing',
  async () => {
    expect(await soak(temporaryDirectory(), 10)).toBeGreaterThan(0);
  },
  600_000,
);
