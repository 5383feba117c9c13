// Clients that skip ticks, reconnect, and have their budgets and audiences changed, while the world is rolled back.

import assert from 'node:assert/strict';
import type { EmitTarget, Observer, ObserverOptions } from 'hinterland';
import type { WorkerObserver } from 'hinterland/workers';
import { EMPTY_PACKET_BYTES, referencesOf } from '../../packets/mirror.js';
import type { Values } from '../../support/fields.js';
import { times } from '../../support/lists.js';
import type { View } from '../../support/observer-oracle.js';
import { LARGEST_ENTITY_BYTES, type Pacing, Player } from '../player.js';
import type { Operation, Simulation } from '../simulation.js';
import { tick } from './commands.js';
import { randomIds, randomView } from './observers.js';
import { watchable } from './placeless.js';
import { teleport } from './writes.js';

/** Where the observers live. */
export interface Transport {
  observe(simulation: Simulation, options: ObserverOptions): Observer | WorkerObserver;
  encode(simulation: Simulation, observers: (Observer | WorkerObserver)[]): Promise<Uint8Array[]>;
}

const MOST_PLAYERS = 5;
const SLOWEST_RATE = 3;
const MOST_PACKETS_TO_SETTLE = 3000;

const onMainThread: Transport = {
  observe: ({ world }, options) => world.observe(options),
  encode: async ({ world, random }, observers) =>
    random.chance(0.5)
      ? world.encode(observers as Observer[])
      : observers.map((observer) => (observer as Observer).encode()),
};

const lobbies = () => ({ players: new Map<Transport, Player[]>(), eventCount: 0 });
const everyone = (simulation: Simulation): Player[] => [...simulation.keep(lobbies).players.values()].flat();

export function dismissPlayers(simulation: Simulation): void {
  for (const player of everyone(simulation)) player.dispose();
  simulation.keep(lobbies).players.clear();
}

function randomPacing({ random, generate }: Simulation): Pacing {
  const rate = () => ({ beyond: generate.range() / 2, every: random.integer(1, SLOWEST_RATE) });
  return {
    ...(random.chance(0.3) && { rates: times(random.integer(1, 3), rate) }),
    ...(random.chance(0.3) && { maxBytes: random.pick([32, 150, 501, LARGEST_ENTITY_BYTES]) }),
  };
}

/** Mostly of entities that it sees, since those stay while their fields come and go. */
function changeRights(simulation: Simulation, player: Player): void {
  const { random } = simulation;
  const seen = watchable(simulation, random.shuffled(player.visible(), 6));
  const ids = [...seen, ...randomIds(simulation), ...(player.model.view.owns ?? [])];
  const lists = random.subset(['owns', 'group', 'hide', 'owns', 'group'], 0.4);
  player.steer(simulation.note(Object.fromEntries(lists.map((list) => [list, random.subset(ids, 0.3)]))));
}

function walk(simulation: Simulation, player: Player): void {
  const { center, box } = player.model.view;
  const change: View = { center: simulation.generate.focus(center?.length), space: simulation.oracle.space };
  if (center && !box) player.steer(simulation.note(change));
}

function teleportVisible(simulation: Simulation, player: Player): void {
  for (const id of simulation.random.shuffled([player.model.view.follow ?? 0, ...player.visible()], 8)) {
    const entity = simulation.oracle.entities.get(id);
    if (entity) teleport(simulation, entity);
  }
}

/** Points what a player sees at a few entities of every kind, and changes the categories of those that are named. */
function retarget(simulation: Simulation, player: Player): void {
  const { random, oracle, generate } = simulation;
  const placeless = random.shuffled([...oracle.parked.keys(), ...oracle.itemOwners.keys()], 2);
  const targets = [0, ...randomIds(simulation), ...placeless, ...(player.model.view.hide ?? [])];
  const write = (id: number, values: Values) => {
    simulation.table(oracle.get(id).table).set(id, values);
    simulation.recordSet(id, values);
  };
  const hunters = [...(player.model.view.owns ?? []), ...player.visible()].filter(
    (id) => oracle.entities.get(id)?.table.fields.target,
  );
  for (const id of random.shuffled(hunters, 30)) {
    const name = random.pick(referencesOf(oracle.get(id).table));
    const target = oracle.get(id).values[name] as number;
    if (oracle.entities.has(target) && random.chance(0.7)) write(target, { category: generate.category() });
    else write(id, { [name]: random.pick(targets) });
  }
}

/** The oracle does not know where an observer stands whose entity has died, nor whom `maxEnters` lets in. */
function emit(simulation: Simulation, chosen: Player): void {
  const { world, random, generate, oracle } = simulation;
  const number = simulation.keep(lobbies).eventCount++;
  const source = oracle.entities.get(random.pick(chosen.visible())) ?? generate.entity();
  const [[x, y], radius] = [generate.focus(2), generate.range()];
  const targets: EmitTarget[] = [{ to: chosen.observer }, { x, y, radius, space: simulation.space }];
  const target = source && random.chance(0.7) ? { from: source.id } : random.pick(targets);
  world.emit(target, 'number', number);
  // Configuring an observer routes it now, before the observer's entities move.
  for (const player of everyone(simulation)) player.pace(player.pacing);
  for (const player of everyone(simulation)) {
    const { model, expectedEvents } = player;
    const { follow, maxEnters } = model.view;
    if ('to' in target) {
      if (player === chosen) expectedEvents.set(number, true);
    } else if (follow !== undefined && !oracle.entities.has(follow)) expectedEvents.set(number, false);
    else if ('x' in target) {
      if (model.space() !== oracle.space) continue;
      const distance = Math.hypot(model.center()[0] - x, model.center()[1] - y);
      if (distance <= radius * (1 + 1e-9)) expectedEvents.set(number, distance < radius * (1 - 1e-9));
    } else if (source && model.viewTest('leaveRadius')(source)) {
      const wasSeen = model.seen.has(source.id);
      const enters = model.viewTest('radius')(source);
      if (wasSeen || enters) expectedEvents.set(number, wasSeen || maxEnters === undefined);
    }
  }
}

export function playerOperations(prefix: string, transport: Transport): Operation[] {
  function playersOf(simulation: Simulation): Player[] {
    const { players } = simulation.keep(lobbies);
    if (!players.has(transport)) players.set(transport, []);
    return players.get(transport) as Player[];
  }

  function join(simulation: Simulation): void {
    const all = playersOf(simulation);
    if (all.length === MOST_PLAYERS) all.splice(simulation.random.integer(0, all.length - 1), 1)[0].dispose();
    const view = simulation.note(randomView(simulation));
    const player = new Player(simulation, view, (options) => transport.observe(simulation, options));
    player.pace(simulation.note(randomPacing(simulation)));
    all.push(player);
  }

  async function send(simulation: Simulation, players: Player[]): Promise<Uint8Array[]> {
    const packets = await transport.encode(
      simulation,
      players.map(({ observer }) => observer),
    );
    for (const [index, player] of players.entries()) player.receive(packets[index]);
    return packets;
  }

  /** Small steps in consecutive ticks, which is what prediction and extrapolation are for. */
  async function stroll(simulation: Simulation, player: Player): Promise<void> {
    const { random, oracle } = simulation;
    const walkers = random.shuffled(player.visible(), 30).map((id) => ({ id, stride: random.between(0, 20) }));
    for (let left = random.integer(2, 8); left > 0; left--) {
      for (const { id, stride } of random.subset(walkers, 0.9)) {
        const { table, values } = oracle.entities.get(id) ?? {};
        if (!table || !values) continue;
        const step = Math.min(table.positionStep ?? 0, simulation.scene.cellSize / 1000) * stride;
        const shift = Number(values.x ?? values.minX) > 0 ? -step : step;
        const moved = Object.fromEntries(
          ['x', 'minX', 'maxX'].filter((name) => name in values).map((name) => [name, Number(values[name]) + shift]),
        );
        simulation.table(table).set(id, moved);
        simulation.recordSet(id, moved);
      }
      tick(simulation);
      await send(simulation, random.subset(playersOf(simulation), 0.85));
    }
  }

  /** With no more writes, everything that was held back arrives. */
  async function settle(simulation: Simulation, player: Player): Promise<void> {
    if ((player.pacing.maxBytes ?? Infinity) < 500 && player.visible().length > 300) return;
    for (let quiet = 0, count = 0; quiet <= SLOWEST_RATE; count++) {
      assert.ok(count < MOST_PACKETS_TO_SETTLE + player.visible().length, 'the packets never end');
      tick(simulation);
      const [packet] = await send(simulation, [player]);
      quiet = packet.length === EMPTY_PACKET_BYTES ? quiet + 1 : 0;
    }
    player.checkComplete();
  }

  const onPlayer = (
    name: string,
    weight: number,
    act: (simulation: Simulation, player: Player) => unknown,
  ): Operation => ({
    name: `${prefix}: ${name}`,
    weight,
    async run(simulation) {
      if (playersOf(simulation).length < MOST_PLAYERS / 2) join(simulation);
      await act(simulation, simulation.random.weighted(playersOf(simulation)));
    },
  });

  return [
    { name: `${prefix}: join`, weight: 0.7, run: join },
    onPlayer('one packet', 6, (simulation, player) => send(simulation, [player])),
    onPlayer('a packet for each', 3, (simulation) => send(simulation, playersOf(simulation))),
    onPlayer('stroll', 1, stroll),
    onPlayer('settle', 0.5, settle),
    onPlayer('walk', 1, walk),
    onPlayer('teleport what it sees', 2, teleportVisible),
    onPlayer('change rights', 2, changeRights),
    onPlayer('retarget', 2, async (simulation, player) => {
      for (let round = 0; round < 2; round++) {
        retarget(simulation, player);
        await send(simulation, [player]);
      }
    }),
    onPlayer('change pacing', 0.7, (simulation, player) => player.pace(simulation.note(randomPacing(simulation)))),
    onPlayer('emit', 3, emit),
    onPlayer('reconnect', 0.4, (_, player) => player.reset()),
  ];
}

export const replicaOperations = playerOperations('replica', onMainThread);
