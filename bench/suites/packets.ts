// The interest tick with packets: move, call `tick()`, then make a packet for every observer, which the caller owns.
import { Decoder, schema, t } from 'colyseus-schema-5';
import { type Observer, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import type { Side } from '../harness/race.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf, Tally } from '../harness/tally.js';
import { tunedGrid } from '../peers/grid-queries.js';
import { tallyPacket, writePacket } from '../peers/packets.js';
import { StateViews } from '../peers/state-view.js';
import { GridViews, SetViews } from '../peers/views.js';
import { asPoints } from '../workload/crowd.js';
import { hitsThatFit } from '../workload/probes.js';
import { OURS } from '../workload/queries.js';
import { makeScene, observeScene, type Scene, viewpoints } from '../workload/scene.js';
import { CELL_SIZE, VIEW_RADIUS } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers, WALKER, type WalkerWorld, walkerColumns } from '../workload/worlds.js';

const IN_VIEW = [150, 600];
const KEYS_PER_OBSERVER = 3;
/** Colyseus keeps several objects for each entity in each view, and a larger scene would not fit in V8's heap. */
const MOST_STATE_VIEW_SIGHTINGS = 400_000;
/** How many clients of each side decode their packets, to check them. */
const DECODED_CLIENTS = 20;
const PARTY_SIZE = 5;

const totalBytes = (packets: Uint8Array[]): number => packets.reduce((sum, { length }) => sum + length, 0);

function playTick(game: WalkerWorld, observers: Observer[]): Uint8Array[] {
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
function encoding(scene: Scene, check: typeof tallyReplica): Side & { bytesPerMove(): number } {
  const game = loadWalkers(scene.crowd);
  const observers = observeScene(game, scene);
  const firstPackets = game.world.encode(observers);
  let packets = firstPackets;
  return {
    name: OURS,
    bytesPerMove: () => totalBytes(packets) / observers.reduce((sum, observer) => sum + observer.visible().length, 0),
    run(tally) {
      packets = playTick(game, observers);
      if (tally) for (const [at, packet] of packets.entries()) check(firstPackets[at], packet, tally, at * KEYS_PER_OBSERVER);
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

const FIGHTER = { ...WALKER, fields: { ...WALKER.fields, hp: 'u16', mana: 'u16', gold: 'u32' } } as const;

/** The same tick in a table with replicated fields, with or without everything that a real game would turn on. */
function fighting({ crowd, followed, radius }: Scene, isPaced: boolean): Side {
  const world = new World({ cellSize: CELL_SIZE });
  const replicate = isPaced ? ({ hp: 'all', mana: 'group', gold: 'owner' } as const) : ({ hp: 'all' } as const);
  const fighters = world.table('walker', { ...FIGHTER, replicate });
  fighters.spawnMany(walkerColumns(crowd));
  const scale = radius / VIEW_RADIUS;
  const rates = [
    { beyond: 30 * scale, every: 2 },
    { beyond: 60 * scale, every: 5 },
  ];
  const ids = Array.from(followed, idOf);
  const observers = ids.map((follow, at) => {
    const first = at - (at % PARTY_SIZE);
    const pacing = { owns: [follow], group: ids.slice(first, first + PARTY_SIZE), rates, maxBytes: 1200 };
    return world.observe({ follow, radius, ...(isPaced && pacing) });
  });
  const game = { world, walkers: fighters as unknown as WalkerWorld['walkers'] };
  // Far entities are due together, so a run is as many ticks as it takes for that to repeat.
  const period = rates[0].every * rates[1].every;
  return {
    name: isPaced ? 'with' : 'without',
    run: () => Array.from({ length: period }, () => playTick(game, observers).length),
  };
}

/** Each observer's own entity gets a write, either just before its packet or before all packets. */
function writing(scene: Scene, isBetween: boolean): Side {
  const game = loadWalkers(scene.crowd);
  const observers = observeScene(game, scene);
  let nudge = 0;
  return {
    name: isBetween ? 'between' : 'before',
    run() {
      updateAll(game);
      game.world.tick();
      nudge = 1 - nudge;
      const write = (at: number): void => game.walkers.set(idOf(scene.followed[at]), 'radius', nudge / 10);
      let bytes = 0;
      for (let at = 0; at < observers.length && !isBetween; at++) write(at);
      for (let at = 0; at < observers.length; at++) {
        if (isBetween) write(at);
        bytes += observers[at].encode().length;
      }
      return bytes;
    },
  };
}

async function racePackets(bench: Bench, scene: Scene, count: number): Promise<void> {
  const inView = `${count} in view`;
  const world = encoding(scene, tallyReplica);
  const [ours, byHand] = await bench.race([world, writingByHand(scene)]);
  bench.compare('packets', ours, byHand, inView);
  bench.report('packetBytes', world.bytesPerMove(), inView, 'headers, enters and leaves included');

  const [paced, plain] = await bench.time([fighting(scene, true), fighting(scene, false)], 10);
  bench.compare('pacedPackets', paced, plain, inView);
  const [between, before] = await bench.time([writing(scene, true), writing(scene, false)]);
  bench.compare('writeBetweenPackets', between, before, inView);

  if (scene.followed.length * count > MOST_STATE_VIEW_SIGHTINGS) return;
  const colyseus = syncingState(scene);
  const again = encoding(scene, tallyHeldIds);
  const [, theirs] = await bench.race([again, colyseus]);
  // So slow a peer leaves a race too few runs for either side's first ticks to be left out.
  const [warm] = await bench.time([again]);
  bench.compare('packetsStateView', warm, theirs, inView);
}

export const suite: Suite = {
  async run(bench) {
    const points = asPoints(bench.crowd());
    for (const inView of hitsThatFit(IN_VIEW, points.size)) await racePackets(bench, makeScene(points, inView), inView);
  },
};
