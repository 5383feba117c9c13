// Calls on a large `meta` that should cost only what changed or matched.
import { World } from 'hinterland';
import type { Suite } from '../harness/suite.js';
import { OURS } from '../workload/queries.js';

export const suite: Suite = {
  fixedSize: 100_000,
  async run(bench) {
    const world = new World();
    for (let account = 0; account < bench.size; account++) world.meta.set(`account/${account}/gold`, account);
    const snapshot = world.snapshot();
    let gold = 0;
    const afterOneChange = (call: () => unknown) => (): unknown => {
      world.meta.set('account/7/gold', gold++);
      return call();
    };
    const calls: Record<string, () => unknown> = {
      'one `set` and `snapshot`': afterOneChange(() => world.snapshot(snapshot)),
      'one `set` and `restore`': afterOneChange(() => world.restore(snapshot)),
      'one `set` and `hash`': afterOneChange(() => world.hash()),
      '`entries` with one match': () => world.meta.entries('account/7/'),
    };
    for (const [variant, run] of Object.entries(calls)) {
      const [timing] = await bench.time([{ name: OURS, run }]);
      bench.report('meta', timing.ns, variant);
    }
  },
};
