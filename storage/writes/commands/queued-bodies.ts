// Checks a command's geometry against the body that its entity will have once the queue has run.

import { clusterAt, laneAt } from '../../layout/lanes.js';
import { readBody } from '../../entities/page.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody, checkTarget } from '../../schema/geometry.js';
import type { Store } from '../../store.js';
import { type Command, locate, QUEUED_SPAWN } from './command.js';

export class QueuedBodies {
  private readonly store: Store;
  private readonly commands: readonly Command[];
  /** Each id's moves and sets since its lifecycle, among the first `indexedCount` commands. Made only when a box needs it. */
  private readonly edits = new Map<number, Command[]>();
  private indexedCount = 0;

  /** `commands` may grow, but must not change otherwise. */
  constructor(store: Store, commands: readonly Command[]) {
    this.store = store;
    this.commands = commands;
  }

  /** `lifecycle` is the id's last queued spawn, if it has one. */
  checkMove(id: number, lifecycle: Command | undefined, table: Archetype, x: number, y: number, z?: number): void {
    const { arena } = this.store;
    checkTarget(table, x, y, z);
    this.load(id, lifecycle, table);
    arena.kernels.centerBody(table.shape, x, y, z ?? Number.NaN);
    checkBody(arena, table, arena.body);
  }

  /** Likewise for the geometry in `store.row`. */
  checkRow(id: number, lifecycle: Command | undefined, table: Archetype): void {
    const { arena, row } = this.store;
    this.load(id, lifecycle, table);
    if (table.isBox && row.givenGeometry !== (1 << table.geometryCount) - 1) this.replayEdits(id, table);
    row.overlay(table, arena.body);
    checkBody(arena, table, arena.body);
  }

  /** Leaves in `arena.body` the body of a live entity, or the one that it is to be spawned with. */
  private load(id: number, lifecycle: Command | undefined, table: Archetype): void {
    const { arena, directory } = this.store;
    if (lifecycle?.op === 'spawn') {
      for (const { name, index } of table.geometry) arena.body[index] = (lifecycle.values[name] as number) ?? 0;
    } else {
      const location = directory.find(id);
      readBody(arena, table, clusterAt(location), laneAt(location), arena.body);
    }
  }

  /** Brings `arena.body` to where the queue will leave it: one side of a box is valid only against the other. */
  private replayEdits(id: number, table: Archetype): void {
    const { arena } = this.store;
    for (; this.indexedCount < this.commands.length; this.indexedCount++) {
      const command = this.commands[this.indexedCount];
      if (command.op === 'spawn' || command.op === 'despawn') this.edits.delete(command.id);
      else if (!this.edits.get(command.id)?.push(command)) this.edits.set(command.id, [command]);
    }
    for (const edit of this.edits.get(id) ?? []) {
      if (edit.aliveAt !== QUEUED_SPAWN && locate(this.store, edit) === 0) continue;
      if (edit.op === 'move') arena.kernels.centerBody(table.shape, edit.x, edit.y, edit.z ?? Number.NaN);
      if (edit.op !== 'set') continue;
      for (const { name, index } of table.geometry)
        arena.body[index] = (edit.values[name] as number) ?? arena.body[index];
    }
  }
}
