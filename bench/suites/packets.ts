// The interest tick with packets: move, call `tick()`, then make a packet for every observer, which the caller owns.
import type { Observer } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { type Side, verify } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import type { Tally } from '../harness/tally.js';
import { tunedGrid } from '../peers/grid-queries.js';
import { tallyPacket, writePacket } from '../peers/packets.js';
import { GridViews } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { makeScene, observeScene, type Scene, viewpoints } from '../workload/scene.js';
import { updateAll } from '../workload/walk.js';
import type { WalkerWorld } from '../workload/worlds.js';

export const IN_VIEW = [150, 600];
export const KEYS_PER_OBSERVER = 3;

const totalBytes = (packets: Uint8Array[]): number => packets.reduce((sum, { length }) => sum + length, 0);

export function playTick(game: WalkerWorld, observers: Observer[]): Uint8Array[] {
  updateAll(game);
  game.world.tick();
  return game.world.encode(observers);
}

/** Tallies what a replica reports for a packet, as `tallyPacket` does. A move of under one step counts too. */
function tallyReplica(first: Uint8Array, packet: Uint8Array, tally: Tally, firstKey: number): void {
  const replica = new Replica();
  replica.apply(first);
  const before = new Set(replica.ids());
  replica.apply(packet);
  for (const { id } of replica) tally.add(before.delete(id) ? firstKey + 1 : firstKey, id);
  tally.addIds(firstKey + 2, [...before]);
}

/** Only its first run can be tallied, by `check`. `bytesPerMove` is of its last run. */
export function encoding(
  game: WalkerWorld,
  scene: Scene,
  check: typeof tallyReplica,
): Side & { bytesPerMove(): number } {
  const observers = observeScene(game, scene);
  const firstPackets = game.world.encode(observers);
  let packets: Uint8Array[] = firstPackets;
  return {
    name: OURS,
    bytesPerMove: () => totalBytes(packets) / observers.reduce((sum, observer) => sum + observer.visible().length, 0),
    run(tally) {
      packets = playTick(game, observers);
      if (tally)
        for (const [at, packet] of packets.entries()) check(firstPackets[at], packet, tally, at * KEYS_PER_OBSERVER);
      return packets;
    },
  };
}

function writingByHand(scene: Scene): Side {
  const views = new GridViews(scene, tunedGrid(scene.crowd, viewpoints(scene), 'rebuilt'));
  views.tick(0, () => {});
  return {
    name: `${views.name} + DataView`,
    run(tally) {
      let bytes = 0;
      views.tick(1, (observer, difference) => {
        const packet = writePacket(difference, views.walk.crowd, scene.followed[observer], scene.radius);
        bytes += packet.length;
        if (tally) tallyPacket(packet, tally, observer * KEYS_PER_OBSERVER);
      });
      return bytes;
    },
  };
}

async function racePackets(bench: Bench, scene: Scene, count: number): Promise<void> {
  const inView = `${count} in view`;
  const world = encoding(await bench.loader.walkers(scene.crowd), scene, tallyReplica);
  const sides = [world, writingByHand(scene)];
  // Not `race`: checking decodes every packet, and after so long a run it would skip the warm-up.
  verify(sides);
  const [ours, byHand] = await bench.time(sides);
  bench.compare('packets', ours, byHand, inView);
  bench.report('packetBytes', world.bytesPerMove(), inView, 'headers, enters and leaves included');
}

export const suite: Suite = {
  anyState: true,
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) await racePackets(bench, makeScene(points, inView), inView);
  },
};
