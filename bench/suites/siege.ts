// 500 players who all see each other, in 3D, each running and turning at every tick.
import { Decoder, schema, t } from '@colyseus/schema';
import { type ObserverOptions, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import type { Side } from '../harness/race.js';
import { type Bench, formatTiming, type Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import { StateViews } from '../peers/state-view.js';
import { SetViews } from '../peers/views.js';
import { asPoints, type Crowd, scatter } from '../workload/crowd.js';
import { OURS } from '../workload/queries.js';
import { Random } from '../workload/random.js';
import { TICK_SECONDS, VIEW_RADIUS } from '../workload/settings.js';
import { updateAll } from '../workload/walk.js';
import { loadWalkers } from '../workload/worlds.js';

const PLAYERS = 500;
const FIELD_WIDTH = 50;
const RUN_SPEED = 6;
/** Radians a tick, drawn anew at every tick, which is harder to predict than a real player. */
const TURN = { min: -0.3, max: 0.3 };
const MAX_BYTES = 750;
const TOLERANCE = 0.05;
const NEAREST = 20;
const MEASURED_TICKS = 100;
const TEAM = { eyes: 200, width: 1000, entities: 5000 };

const PLAYER = { shape: 'sphere', fields: { yaw: 'f32' }, replicate: { yaw: { to: 'all', step: 0.025 } } } as const;

/** A side's own copy of the fight. Copies that take the same steps stay identical. */
class Fight {
  readonly yaw = new Float64Array(PLAYERS);
  private readonly random = new Random(1);

  constructor(readonly crowd: Crowd = asPoints(scatter(PLAYERS, FIELD_WIDTH))) {
    this.step();
  }

  /** The ground is hilly, and a player who reaches the edge turns back. */
  step(): void {
    const { yaw, random } = this;
    const { x, y, z } = this.crowd;
    for (let i = 0; i < PLAYERS; i++) {
      const isOutside = Math.min(x[i], y[i]) < 0 || Math.max(x[i], y[i]) > FIELD_WIDTH;
      const heading = isOutside ? Math.atan2(FIELD_WIDTH / 2 - y[i], FIELD_WIDTH / 2 - x[i]) : yaw[i];
      yaw[i] = (heading + random.within(TURN) + 2 * Math.PI) % (2 * Math.PI);
      x[i] += Math.cos(yaw[i]) * RUN_SPEED * TICK_SECONDS;
      y[i] += Math.sin(yaw[i]) * RUN_SPEED * TICK_SECONDS;
      z[i] = 2 * Math.sin(x[i] / 5) + Math.cos(y[i] / 3);
    }
  }
}

interface Server {
  name: string;
  fight: Fight;
  firstPacket: Uint8Array;
  tick(): Uint8Array[];
  /** A new client, whose `ids` are those that it holds. */
  connect(): { apply(packet: Uint8Array): void; ids(): number[] };
}

function serve(options: ObserverOptions = {}, tolerance = 0): Server {
  const fight = new Fight();
  const { x, y, z } = fight.crowd;
  const world = new World();
  const players = world.table('player', { ...PLAYER, tolerance });
  const ids = Array.from(players.spawnMany({ x, y, z, yaw: fight.yaw }));
  const observers = ids.map((follow) => world.observe({ follow, radius: VIEW_RADIUS, ...options }));
  return {
    name: OURS,
    fight,
    firstPacket: world.encode(observers)[0],
    connect: () => new Replica(),
    tick() {
      fight.step();
      world.moveMany(ids, x, y, z);
      for (let i = 0; i < PLAYERS; i++) players.set(ids[i], 'yaw', fight.yaw[i]);
      world.tick();
      return world.encode(observers);
    },
  };
}

const Player = schema({ x: t.float32(), y: t.float32(), z: t.float32(), yaw: t.uint8() }, 'Player');
const Players = schema({ byId: t.map(Player).view() }, 'Players');

function serveState(): Server {
  const start = asPoints(scatter(PLAYERS, FIELD_WIDTH));
  const views = new SetViews({ crowd: start, followed: Int32Array.from(start.x.keys()), radius: VIEW_RADIUS });
  const fight = new Fight(views.walk.crowd);
  const { x, y, z } = fight.crowd;
  const state = new Players();
  const players = Array.from({ length: PLAYERS }, () => new Player());
  for (const [i, player] of players.entries()) state.byId.set(String(idOf(i)), player);
  const clients = new StateViews(state, players, PLAYERS);
  function send(): Uint8Array[] {
    views.tick(0, (observer, difference) => clients.update(observer, difference));
    players.forEach((player, i) => {
      player.x = x[i];
      player.y = y[i];
      player.z = z[i];
      player.yaw = Math.round(fight.yaw[i] / PLAYER.replicate.yaw.step);
    });
    return clients.encode();
  }
  return {
    name: 'flatbush + StateView',
    fight,
    firstPacket: send()[0],
    connect() {
      const decoder = new Decoder(new Players());
      return { apply: (packet) => decoder.decode(packet), ids: () => Array.from(decoder.state.byId.keys(), Number) };
    },
    tick() {
      fight.step();
      return send();
    },
  };
}

function serving({ name, firstPacket, tick, connect }: Server): Side {
  return {
    name,
    run(tally?: Tally) {
      const packets = tick();
      if (tally) {
        const client = connect();
        for (const packet of [firstPacket, packets[0]]) client.apply(packet);
        tally.addIds(0, client.ids());
      }
      return packets;
    },
  };
}

/** One client that joins and then applies `packets`. */
function decoding({ name, firstPacket, connect }: Server, packets: Uint8Array[]): Side {
  let client = connect();
  return {
    name,
    prepare() {
      client = connect();
      client.apply(firstPacket);
    },
    run(tally) {
      for (const packet of packets) client.apply(packet);
      tally?.addIds(0, client.ids());
    },
  };
}

async function measureTraffic(bench: Bench): Promise<void> {
  const servers = [serve(), serveState()];
  const traffic = servers.map(({ tick }) => Array.from({ length: MEASURED_TICKS / 5 }, () => tick()[0]));
  const [ours, theirs] = traffic.map(
    (packets) => packets.reduce((sum, { length }) => sum + length, 0) / packets.length / TICK_SECONDS,
  );
  bench.report('siegeBytes', ours, '', `Colyseus ${Math.round(theirs / 1024)} KiB`);
  const sides = servers.map((server, at) => decoding(server, traffic[at]));
  const [applying, decoder] = await bench.race(sides, traffic[0].length);
  bench.compare('siegeDecode', applying, decoder);
}

/** How many ticks have passed since one client last had each player's true position. */
async function measureBudget(bench: Bench): Promise<void> {
  const server = serve({ maxBytes: MAX_BYTES });
  const { x, y, z } = server.fight.crowd;
  const replica = new Replica();
  replica.apply(server.firstPacket);
  const ages = new Array<number>(PLAYERS).fill(0);
  const distanceOf = (i: number): number => Math.hypot(x[i] - x[0], y[i] - y[0], z[i] - z[0]);
  let [nearAge, age] = [0, 0];
  for (let tick = 0; tick < MEASURED_TICKS; tick++) {
    const packets = server.tick();
    if (packets.some(({ length }) => length > MAX_BYTES)) throw new Error('A packet is over its budget.');
    replica.apply(packets[0]);
    for (let i = 0; i < PLAYERS; i++) {
      const seen = replica.get(idOf(i));
      const isCurrent = seen !== undefined && Math.hypot(seen.x - x[i], seen.y - y[i], seen.z - z[i]) < 0.01;
      ages[i] = isCurrent ? 0 : ages[i] + 1;
    }
    const nearest = [...ages.keys()].sort((a, b) => distanceOf(a) - distanceOf(b)).slice(0, 1 + NEAREST);
    nearAge = Math.max(nearAge, ...nearest.map((i) => ages[i]));
    age = Math.max(age, ...ages);
  }
  bench.report('siegeNearAge', nearAge);
  bench.report('siegeAge', age);
}

/** A tick in which each client's changes are coded for it alone, beside one in which they are shared. */
async function measureOptions(bench: Bench): Promise<void> {
  const servers = {
    'no option': serve(),
    'a `maxBytes` that is never reached': serve({ maxBytes: PLAYERS * MAX_BYTES }),
    [`\`maxBytes: ${MAX_BYTES}\``]: serve({ maxBytes: MAX_BYTES }),
    [`\`tolerance: ${TOLERANCE}\``]: serve({}, TOLERANCE),
  };
  const timings = await bench.time(Object.entries(servers).map(([name, { tick }]) => ({ name, run: tick })));
  for (const [at, name] of Object.keys(servers).entries()) bench.report('siegeTick', timings[at].ns, name);
}

/** A team's shared vision, against one range that sees the whole map. */
async function measureEyes(bench: Bench): Promise<void> {
  const eyes = Array.from({ length: TEAM.eyes }, (_, i) => idOf(i));
  const sides = [{ eyes, radius: VIEW_RADIUS / 2, leaveRadius: VIEW_RADIUS / 2 + 5 }, { radius: TEAM.width * 2 }].map(
    (options): Side => {
      const game = loadWalkers(asPoints(scatter(TEAM.entities, TEAM.width)));
      const observer = game.world.observe({ follow: eyes[0], ...options });
      return { name: 'the whole map', prepare: () => updateAll(game), run: () => observer.encode() };
    },
  );
  const [team, everything] = await bench.time(sides);
  bench.report('teamEyes', team.ns, '', formatTiming(everything));
}

export const suite: Suite = {
  fixedSize: PLAYERS,
  async run(bench) {
    await measureTraffic(bench);
    await measureBudget(bench);
    await measureOptions(bench);
    const [ours, theirs] = await bench.race([serve(), serveState()].map(serving));
    bench.compare('siegeStateView', ours, theirs);
    await measureEyes(bench);
  },
};
