import type { Commands } from 'hinterland';
import { movedGeometry } from '../../support/bodies.js';
import type { Entity } from '../../support/oracle.js';
import type { Command, Operation, Simulation } from '../simulation.js';
import { drawJump } from './writes.js';

export type Queue = Pick<Commands, 'spawn' | 'move' | 'teleport' | 'set' | 'despawn'>;

/** Queues one command and returns it; the caller adds it to `simulation.queued` once it is sure to stay. */
export function queueCommand(
  simulation: Simulation,
  entity: Entity | undefined,
  queue: Queue = simulation.world.commands,
): Command {
  const { generate, random } = simulation;
  // Rounded geometry is learnt by reading it back after the flush, which shows only an entity's last write.
  const isUnreadable = entity?.table.precision === 'f32' && simulation.queued.some(({ id }) => id === entity.id);
  if (!entity || isUnreadable || random.chance(0.2)) {
    const spawnIn = generate.table();
    const values = generate.row(spawnIn);
    const id = queue.spawn(simulation.table(spawnIn), values, { space: simulation.space });
    simulation.recordIssuedId(id);
    return { id, spawnIn, values, space: simulation.oracle.space };
  }
  const { id, table, body } = entity;
  switch (random.pick(['move', 'teleport', 'set', 'despawn'] as const)) {
    case 'move': {
      const center = generate.destination(entity).slice(0, random.integer(2, body.dimensions));
      queue.move(id, center[0], center[1], center[2]);
      return { id, center };
    }
    case 'teleport': {
      const { center, space, target } = drawJump(simulation, entity);
      queue.teleport(id, target);
      return { id, center, jump: { space } };
    }
    case 'set': {
      const values = random.chance(0.3) ? generate.row(table) : generate.fields(table);
      queue.set(id, values);
      return { id, values };
    }
    case 'despawn':
      queue.despawn(id);
      return { id };
  }
}

function recordFlush(simulation: Simulation): void {
  const { oracle } = simulation;
  const commands = simulation.note(simulation.queued.splice(0));
  for (const { id, spawnIn, values, center, space, jump } of commands) {
    const entity = oracle.entities.get(id);
    if (spawnIn) simulation.recordSpawn(spawnIn, id, values ?? {}, space);
    if (!entity) continue;
    const written = center ? movedGeometry(entity.table.shape, entity.body, center) : values;
    if (written) oracle.set(id, simulation.asStored(entity.table, id, written));
    else simulation.recordDespawn(id);
    if (jump) oracle.jump(id, jump.space);
  }
  for (const { id } of commands) if (oracle.entities.has(id)) simulation.checkEntity(id);
}

export function flush(simulation: Simulation): void {
  simulation.world.commands.flush();
  recordFlush(simulation);
}

export function tick(simulation: Simulation): void {
  const { world, oracle } = simulation;
  world.tick();
  recordFlush(simulation);
  oracle.past = oracle.past.with(world.ticks, oracle.entities);
}

export function queueCommands(simulation: Simulation, queue?: Queue): void {
  const targets = [simulation.generate.entity(), simulation.generate.entity(), simulation.generate.entity()];
  for (let left = simulation.random.integer(1, 6); left > 0; left--) {
    simulation.queued.push(queueCommand(simulation, simulation.random.pick(targets), queue));
  }
}

export const commandOperations: Operation[] = [
  { name: 'queue commands', weight: 4, run: queueCommands },
  { name: 'flush', weight: 1, run: flush },
  { name: 'tick', weight: 7, run: tick },
];
