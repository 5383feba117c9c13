import type { ObserverOptions, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { ascending } from '../support/lists.js';
import { workersFor } from '../workers/support.js';

export const READERS = ['poll', 'encode', 'workers.poll', 'workers.encode'] as const;

/** An observer of any kind. `look` reads it once, and gives the ids that its client then shows, ascending. */
export async function watch(reader: (typeof READERS)[number], world: World, options: ObserverOptions) {
  const replica = new Replica();
  const shown = new Set<number>();
  const apply = (packet: Uint8Array) => {
    replica.apply(packet);
    return replica.ids();
  };
  const patch = ({ entered, left }: Record<'entered' | 'left', Iterable<number>>) => {
    for (const id of left) shown.delete(id);
    for (const id of entered) shown.add(id);
    return ascending(shown);
  };
  const client = <Kind extends { reset(): void }>(observer: Kind, look: () => Promise<number[]>) => ({
    observer,
    look,
    reset() {
      observer.reset();
      shown.clear();
    },
  });
  if (reader === 'poll' || reader === 'encode') {
    const observer = world.observe(options);
    return client(observer, async () => (reader === 'poll' ? patch(observer.poll()) : apply(observer.encode())));
  }
  const workers = await workersFor(world, 1);
  const observer = workers.observe(options);
  return client(observer, () =>
    world.share(async () =>
      reader === 'workers.poll'
        ? patch((await workers.poll([observer]))[0])
        : apply((await workers.encode([observer]))[0]),
    ),
  );
}
