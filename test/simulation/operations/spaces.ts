// All spaces share the scene's coordinates, so whatever leaks from one into another is found.
import assert from 'node:assert/strict';
import type { Operation, Simulation } from '../simulation.js';
import { flush } from './commands.js';
import { teleport } from './writes.js';

const MOST_SPACES = 3;

/** The other operations go on in the new space. */
function visit(simulation: Simulation): void {
  const { oracle, random } = simulation;
  const isNew = oracle.spaces.length < MOST_SPACES && random.chance(0.5);
  oracle.space = simulation.note(isNew ? `space ${random.uint32()}` : random.pick([...oracle.spaces]));
  if (isNew) oracle.spaces = [...oracle.spaces, oracle.space];
  assert.equal(simulation.space.name, oracle.space);
}

function teleportMany(simulation: Simulation): void {
  for (const entity of simulation.generate.entities(simulation.scene.population / 8)) teleport(simulation, entity);
}

function drop(simulation: Simulation): void {
  const { oracle, random, world } = simulation;
  const name = simulation.note(random.pick(oracle.spaces.slice(1)));
  if (name === undefined) return;
  if (simulation.queued.some(({ space, jump }) => space === name || jump?.space === name)) flush(simulation);
  world.space(name).drop();
  for (const { id, space } of oracle.select({})) if (space === name) simulation.recordDespawn(id);
  oracle.spaces = oracle.spaces.filter((other) => other !== name);
  if (oracle.space === name) oracle.space = 'main';
}

export const spaceOperations: Operation[] = [
  { name: 'spaces: visit', weight: 3, run: visit },
  { name: 'spaces: teleport many', weight: 1.5, run: teleportMany },
  { name: 'spaces: drop', weight: 0.7, run: drop },
];
