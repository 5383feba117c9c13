// Checks a command's geometry against the body that its entity will have once the queue has run.

import { readBody } from '../../entities/page.js';
import { clusterAt, laneAt } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody, checkTarget } from '../../schema/geometry.js';
import type { Store } from '../../store.js';
import { type Command, locate, QUEUED_SPAWN } from './command.js';

/** Fewer edits are quicker to replay than to remember. */
const MIN_EDITS_TO_REMEMBER = 16;

/** The moves and sets of one id since its last queued spawn or despawn. */
interface Edits {
  readonly commands: Command[];
  /** The first `count` commands turn the body `from` into the body `to`. */
  replayed?: { readonly count: number; readonly from: Float64Array; readonly to: Float64Array };
}

export class QueuedBodies {
  private readonly store: Store;
  private readonly commands: readonly Command[];
  /** Covers the first `indexedCount` commands. It is filled only when a box needs it. */
  private readonly editsById = new Map<number, Edits>();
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

  /** Checks the geometry in `store.row`. */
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

  /**
   * Applies a box's queued edits to `arena.body`, because one side is valid only against the opposite one. It resumes
   * where it last stopped, unless a direct write has since changed or replaced the box.
   */
  private replayEdits(id: number, table: Archetype): void {
    const { body, kernels } = this.store.arena;
    const edits = this.editsOf(id);
    if (edits === undefined) return;
    const { commands, replayed } = edits;
    const from = commands.length < MIN_EDITS_TO_REMEMBER ? undefined : body.slice(0, table.geometryCount);
    let next = 0;
    if (replayed?.from.every((side, at) => side === body[at]) && this.applies(commands[replayed.count - 1])) {
      body.set(replayed.to);
      next = replayed.count;
    }
    while (next < commands.length) {
      const edit = commands[next++];
      if (!this.applies(edit)) continue;
      if (edit.op === 'move' || edit.op === 'teleport')
        kernels.centerBody(table.shape, edit.x, edit.y, edit.z ?? Number.NaN);
      else if (edit.op === 'set')
        for (const { name, index } of table.geometry) body[index] = (edit.values[name] as number) ?? body[index];
    }
    if (from !== undefined) edits.replayed = { count: next, from, to: body.slice(0, table.geometryCount) };
  }

  private editsOf(id: number): Edits | undefined {
    const { editsById } = this;
    while (this.indexedCount < this.commands.length) {
      const command = this.commands[this.indexedCount++];
      if (command.op === 'spawn' || command.op === 'despawn') editsById.delete(command.id);
      else if (!editsById.get(command.id)?.commands.push(command)) editsById.set(command.id, { commands: [command] });
    }
    return editsById.get(id);
  }

  /** False if the entity that the edit was queued for has died. */
  private applies(edit: Command): boolean {
    return edit.aliveAt === QUEUED_SPAWN || locate(this.store, edit) !== 0;
  }
}
