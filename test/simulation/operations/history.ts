// The same checks as for any query, on a cursor that looks at a past tick.
import type { Operation, Simulation } from '../simulation.js';
import { tick } from './commands.js';
import { checkRandomQuery } from './drains.js';

function checkPastQueries(simulation: Simulation): void {
  const { oracle, random, world } = simulation;
  const moment = oracle.past.pickMoment(random, world.ticks, simulation.generate.tables);
  if (moment === undefined) return;
  simulation.note({ at: moment, ticks: world.ticks });
  const present = oracle.entities;
  oracle.entities = oracle.past.rewind(present, moment);
  simulation.moment = moment;
  try {
    for (let left = 3; left > 0; left--) checkRandomQuery(simulation);
  } finally {
    oracle.entities = present;
    simulation.moment = undefined;
  }
}

export const historyOperations: Operation[] = [
  { name: 'history: query', weight: 5, run: checkPastQueries },
  { name: 'history: tick', weight: 3, run: tick },
];
