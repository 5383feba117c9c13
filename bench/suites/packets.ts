// The interest tick with packets: move, call `tick()`, then make a packet for every observer, which the caller owns.
import { Replica } from 'hinterland/replica';
import type { Side } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { Tally } from '../harness/tally.js';
import { tunedGrid } from '../peers/grid-queries.js';
import { tallyPacket, writePacket } from '../peers/packets.js';
import { GridViews } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { makeScene, observeScene, type Scene, viewpoints } from '../workload/scene.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const IN_VIEW = [150, 600];
const KEYS_PER_OBSERVER = 3;

/** Tallies what a replica reports for a packet, as `tallyPacket` does, and returns how many entities moved. */
function tallyReplica(first: Uint8Array, packet: Uint8Array, tally: Tally, firstKey: number): number {
  let target = new Tally();
  let moves = 0;
  const replica = new Replica({
    onEnter: ({ id }) => target.add(firstKey, id),
    onChange: ({ id }) => {
      target.add(firstKey + 1, id);
      moves++;
    },
    onLeave: ({ id }) => target.add(firstKey + 2, id),
  });
  replica.apply(first);
  target = tally;
  replica.apply(packet);
  return moves;
}

/** Only its first run can be tallied. `sent` describes that run. */
function encoding(scene: Scene): Side & { sent: { bytes: number; moves: number } } {
  const game = loadWalkers(scene.crowd);
  const observers = observeScene(game, scene);
  const firstPackets = observers.map((observer) => observer.encode());
  const sent = { bytes: 0, moves: 0 };
  return {
    name: OURS,
    sent,
    run(tally) {
      updateAll(game);
      game.world.tick();
      let bytes = 0;
      for (let observer = 0; observer < observers.length; observer++) {
        const packet = observers[observer].encode();
        bytes += packet.length;
        if (tally) sent.moves += tallyReplica(firstPackets[observer], packet, tally, observer * KEYS_PER_OBSERVER);
      }
      if (tally) sent.bytes = bytes;
      return bytes;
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

async function racePackets(bench: Bench, scene: Scene, inView: string): Promise<void> {
  const world = encoding(scene);
  const [ours, theirs] = await bench.race([world, writingByHand(scene)]);
  bench.compare('packets', ours, theirs, inView);
  bench.report('packetBytes', world.sent.bytes / world.sent.moves, inView, 'headers, enters and leaves included');
}

export const suite: Suite = {
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) {
      await racePackets(bench, makeScene(points, inView), `${inView} in view`);
    }
  },
};
