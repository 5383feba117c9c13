// The polling that the threads suite times. The same code runs on the world's own thread and on each worker.
import type { Events, WorldReader } from 'hinterland';
import type { SharedWorld } from 'hinterland/workers';
import { Tally } from '../harness/tally.js';

const xorOf = (ids: Float64Array): number => {
  let bits = 0;
  for (let at = 0; at < ids.length; at++) bits ^= ids[at];
  return bits;
};

/** Returns a function that polls some observers and reads every id. Given true, it also tallies them. */
export function makePoller(
  world: WorldReader,
  followed: number[],
  radius: number,
): (tallies: boolean) => Tally | number {
  const observers = followed.map((follow) => world.observe({ follow, radius }));
  return (tallies) => {
    const tally = tallies ? new Tally() : undefined;
    let bits = 0;
    let index = 0;
    const read = ({ entered, left, changed }: Events<Float64Array>): void => {
      bits ^= xorOf(entered) ^ xorOf(left) ^ xorOf(changed);
      if (tally) [entered, left, changed].forEach((ids, list) => void tally.addIds(followed[index] * 3 + list, ids));
    };
    for (; index < observers.length; index++) observers[index].poll(read);
    return tally ?? bits;
  };
}

export default function setUp(world: SharedWorld) {
  let poll: ReturnType<typeof makePoller>;
  return {
    observe(followed: number[], radius: number): void {
      const edge = (thread: number): number => Math.floor((followed.length * thread) / world.threads);
      poll = makePoller(world, followed.slice(edge(world.thread), edge(world.thread + 1)), radius);
    },
    poll: (tallies: boolean) => poll(tallies),
  };
}
