// The interest tick with packets, against what people install for it. A tick of that peer takes seconds.
import { Decoder, schema, t } from '@colyseus/schema';
import { Replica } from 'hinterland/replica';
import { elapsedMs, type Side, verify } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import { StateViews } from '../peers/state-view.js';
import { SetViews } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { makeScene, type Scene } from '../workload/scene.js';
import { loadWalkers } from '../workload/worlds.js';
import { encoding, IN_VIEW, KEYS_PER_OBSERVER } from './packets.js';

/** How many clients of each side decode their packets, to check them. */
const DECODED_CLIENTS = 20;

const Walker = schema({ x: t.float32(), y: t.float32() }, 'Walker');
const Walkers = schema({ byId: t.map(Walker).view() }, 'Walkers');

/** Tallies the ids that the first few clients hold. */
function tallyHeldIds(first: Uint8Array, packet: Uint8Array, tally: Tally, key: number): void {
  if (key >= DECODED_CLIENTS * KEYS_PER_OBSERVER) return;
  const replica = new Replica();
  for (const bytes of [first, packet]) replica.apply(bytes);
  tally.addIds(key, replica.ids());
}

function syncingState(scene: Scene): Side {
  const views = new SetViews(scene);
  const { size, x, y } = views.walk.crowd;
  const state = new Walkers();
  const walkers = Array.from({ length: size }, () => new Walker());
  for (const [i, walker] of walkers.entries()) state.byId.set(String(idOf(i)), walker);
  const clients = new StateViews(state, walkers, scene.followed.length);
  function tick(share: number): Uint8Array[] {
    views.tick(share, (observer, difference) => clients.update(observer, difference));
    for (let i = 0; i < size; i++) {
      walkers[i].x = x[i];
      walkers[i].y = y[i];
    }
    return clients.encode();
  }
  const firstPackets = tick(0).slice(0, DECODED_CLIENTS);
  return {
    name: 'flatbush + StateView',
    run(tally) {
      const packets = tick(1);
      for (const [at, first] of tally ? firstPackets.entries() : []) {
        const decoder = new Decoder(new Walkers());
        for (const bytes of [first, packets[at]]) decoder.decode(bytes);
        tally?.addIds(at * KEYS_PER_OBSERVER, Array.from(decoder.state.byId.keys(), Number));
      }
      return packets;
    },
  };
}

export const suite: Suite = {
  fixedSize: 100_000,
  async run(bench) {
    const scene = makeScene(asPoints(bench.crowd()), IN_VIEW[0]);
    const [world, colyseus] = [encoding(loadWalkers(scene.crowd), scene, tallyHeldIds), syncingState(scene)];
    const { runMs } = verify([world, colyseus]);
    const [ours] = await bench.time([world]);
    const bestMs = Math.min(runMs[1], elapsedMs(colyseus.run));
    bench.compare('packetsStateView', ours, { name: colyseus.name, ns: bestMs * 1e6 }, `${IN_VIEW[0]} in view`);
  },
};
