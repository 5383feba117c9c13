// Calls on a large `meta` that should cost only what changed or matched.
import { World } from 'hinterland';
import type { Suite } from '../harness/suite.js';
import { OURS } from '../workload/queries.js';

export const suite: Suite = {
  only: { world: 'uniform', size: 100_000 },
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
      'One meta key set, then snapshot': afterOneChange(() => world.snapshot(snapshot)),
      'One meta key set, then restore': afterOneChange(() => world.restore(snapshot)),
      'One meta key set, then hash': afterOneChange(() => world.hash()),
      'Meta entries, one match': () => world.meta.entries('account/7/'),
    };
    for (const [work, run] of Object.entries(calls)) {
      const [timing] = await bench.time([{ name: OURS, run }]);
      bench.report({ section: 'speed', work, value: timing.ns, unit: 'ns' });
    }
  },
};
