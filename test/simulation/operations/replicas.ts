// Each replica has a twin observer that polls at the same moments, and the observer operations vouch for polls.
import assert from 'node:assert/strict';
import type { Observer } from 'hinterland';
import { Client } from '../../packets/mirror.js';
import { assertSameIds, assertSameList } from '../../support/lists.js';
import type { Operation, Simulation } from '../simulation.js';
import { observerOptions, randomView } from './observers.js';

interface Player {
  client: Client;
  twin: Observer;
  /** How often it is sent a packet, relative to the others. */
  weight: number;
}

const MOST_PLAYERS = 5;

const players = (): Player[] => [];

function leave({ client, twin }: Player): void {
  for (const observer of [client.observer, twin]) observer.dispose();
}

export function dismissPlayers(simulation: Simulation): void {
  simulation.keep(players).splice(0).forEach(leave);
}

function join(simulation: Simulation): void {
  const { world, random } = simulation;
  const all = simulation.keep(players);
  if (all.length === MOST_PLAYERS) all.splice(random.integer(0, all.length - 1), 1).forEach(leave);
  const options = observerOptions(simulation, simulation.note(randomView(simulation)));
  const client = new Client(world, world.observe(options));
  all.push({ client, twin: world.observe(options), weight: random.pick([1, 5, 20]) });
}

function send({ client, twin }: Player): void {
  client.sync();
  const { entered, left, changed } = twin.poll();
  const { events } = client;
  assertSameList(client.replica.ids(), twin.visible(), 'the replica and its twin');
  // After a restore, an id that is in another table now leaves and enters, where a poll calls it changed.
  const changedIds = new Set(changed);
  const isEvent = (id: number) => !changedIds.has(id);
  assertSameIds(events.entered.filter(isEvent), entered, 'onEnter');
  assertSameIds(events.left.filter(isEvent), left, 'onLeave');
  assertSameIds(events.changed.filter(isEvent), [], 'onChange with no change');
  assert.equal(new Set(events.changed).size, events.changed.length, 'onChange is called once for an entity');
}

function reconnect(_: Simulation, { client, twin }: Player): void {
  for (const observer of [client.observer, twin]) observer.reset();
  client.sync();
  twin.poll();
}

function walk({ generate }: Simulation, { client, twin }: Player): void {
  const [x, y] = generate.focus(2);
  for (const observer of [client.observer, twin]) observer.moveTo(x, y);
}

const onPlayer = (act: (simulation: Simulation, player: Player) => void) => (simulation: Simulation) => {
  const all = simulation.keep(players);
  if (all.length < MOST_PLAYERS / 2) join(simulation);
  act(simulation, simulation.random.weighted(all));
};

export const replicaOperations: Operation[] = [
  { name: 'replica: join', weight: 0.7, run: join },
  { name: 'replica: one packet', weight: 6, run: onPlayer((_, player) => send(player)) },
  { name: 'replica: a packet for each', weight: 3, run: (simulation) => simulation.keep(players).forEach(send) },
  { name: 'replica: walk', weight: 1, run: onPlayer(walk) },
  { name: 'replica: reconnect', weight: 0.4, run: onPlayer(reconnect) },
];
