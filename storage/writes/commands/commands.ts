// Writes that are checked now and applied later, in order.

import { checkObject, isUint8Array } from '../../base/checks.js';
import { fail, isOutOfMemory } from '../../base/errors.js';
import { isInstance, type Values, withGetters } from '../../entities/row.js';
import { clusterAt } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody, checkPoint } from '../../schema/geometry.js';
import type { Space } from '../../space/space.js';
import type { Store } from '../../store.js';
import { PendingMoves } from '../pending-moves.js';
import { apply, type Command, locate, QUEUED_SPAWN, targetOf } from './command.js';
import { QueuedBodies } from './queued-bodies.js';

export type { Command };

/** Copies values before they are checked, so that getters and later changes to bytes cannot alter a command. */
function copyValues(table: Archetype | undefined, given: Values): Record<string, unknown> {
  const values = table === undefined ? given : withGetters(table, given);
  const copy: Record<string, unknown> = {};
  for (const name in values) {
    const value = values[name];
    copy[name] = isUint8Array(value) ? new Uint8Array(value) : value;
  }
  return copy;
}

/**
 * Whether a command is for an entity whose spawn failed. It must be dropped, or it could reach another with that id.
 * Call it for the commands in order, since the first that is for another entity takes the id out of the set.
 */
function dependsOn(failedSpawns: Set<number>, { op, id, aliveAt }: Command): boolean {
  if (op === 'spawn' || aliveAt !== QUEUED_SPAWN) failedSpawns.delete(id);
  return failedSpawns.has(id);
}

/** The queue at some moment: the first `length` commands of a list that is only ever added to, or rewound. */
interface QueueMark {
  readonly commands: readonly Command[];
  readonly length: number;
}

export class CommandQueue {
  /** The world uses it too, so that direct and queued moves stay in order. */
  readonly moves: PendingMoves;
  private readonly store: Store;
  private commands: Command[] = [];
  /** The last queued spawn or despawn of each id. */
  private readonly lifecycleCommands = new Map<number, Command>();
  /** For each queued spawn or despawn, the one whose place it took in that map. */
  private readonly displaced: (Command | undefined)[] = [];
  private knownBodies: QueuedBodies | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
    this.moves = new PendingMoves(store);
  }

  get length(): number {
    return this.commands.length;
  }

  get list(): readonly Command[] {
    return this.commands;
  }

  spawn(table: Archetype, values: Values, space: number): number {
    checkObject(values, 'commands.spawn: values', 'INVALID_VALUE');
    const copy = copyValues(table, values);
    if (table.isDropped) fail('INVALID_OPTION', `table '${table.name}' has been dropped`);
    const { arena, row, ids } = this.store;
    row.putAll(table, copy);
    row.completeBody(table);
    checkBody(arena, table, row.numbers);
    const id = row.id === undefined ? this.nextId() : ids.checkChosen(row.id);
    if (this.tableOf(id) !== undefined) fail('DUPLICATE_ID', `entity ${id} already exists`);
    this.markIssued(id);
    copy.id = id;
    this.push({ op: 'spawn', id, aliveAt: QUEUED_SPAWN, table: table.ordinal, values: copy, space });
    return id;
  }

  move(id: number, x: number, y: number, z: number | undefined): void {
    if (this.checkMove('commands.move', id, x, y, z)) this.push({ op: 'move', id, aliveAt: this.aliveAt(id), x, y, z });
  }

  teleport(id: number, space: Space | undefined, x: number, y: number, z: number | undefined): void {
    if (this.checkMove('commands.teleport', id, x, y, z))
      this.push({ op: 'teleport', id, aliveAt: this.aliveAt(id), space: space?.id, x, y, z });
  }

  set(id: number, values: Values, expected?: Archetype): void {
    const { row } = this.store;
    checkObject(values, 'commands.set: values', 'INVALID_VALUE');
    // A getter may despawn the entity, so its table is looked up after the copy. Only an instance needs it before.
    const copy = copyValues(isInstance(values) ? this.tableOf(id) : undefined, values);
    const table = this.tableOf(id);
    if (table === undefined) return;
    if (expected !== undefined && table !== expected)
      fail('NO_SUCH_ENTITY', `table '${expected.name}' has no entity ${id}`);
    row.putAll(table, copy);
    row.checkIdIs(id);
    if (row.givenGeometry !== 0) this.bodies.checkRow(id, this.lastSpawnOrDespawn(id), table);
    this.push({ op: 'set', id, aliveAt: this.aliveAt(id), table: table.ordinal, values: copy });
  }

  parkOrUnpark(op: 'park' | 'unpark', id: number): void {
    const table = this.tableOf(id);
    table?.checkHasPlace(op);
    if (table !== undefined) this.push({ op, id, aliveAt: this.aliveAt(id) });
  }

  despawn(id: number): void {
    if (this.tableOf(id) !== undefined) this.push({ op: 'despawn', id, aliveAt: this.aliveAt(id) });
  }

  /**
   * A command that has become invalid is dropped, and throws unless `onRefused` takes its error. One that runs out of
   * memory throws and stays queued. The commands after one that throws stay queued.
   */
  flush(onRefused?: (error: unknown) => void): void {
    this.store.beginWrite();
    if (this.commands.length === 0) return;
    const failedSpawns = new Set<number>();
    let done = 0;
    try {
      while (done < this.commands.length) {
        const command = this.commands[done++];
        if (failedSpawns.size > 0 && dependsOn(failedSpawns, command)) continue;
        try {
          if (command.op === 'spawn' && this.isLostToAnother(command)) failedSpawns.add(command.id);
          apply(this.store, this.moves, command);
        } catch (error) {
          if (isOutOfMemory(error)) done--;
          else if (command.op === 'spawn') failedSpawns.add(command.id);
          if (onRefused === undefined || isOutOfMemory(error)) throw error;
          onRefused(error);
        }
      }
    } finally {
      if (done > 0) this.replace(this.commands.slice(done).filter((command) => !dependsOn(failedSpawns, command)));
    }
  }

  /** Queues the commands of several `TicketQueue`s, all or none, and gives each ticket an id. */
  adopt(lists: readonly (readonly Command[])[]): void {
    const { length } = this;
    const nextId = this.store.ids.next;
    try {
      for (const list of lists) {
        const ids = new Map<number, number>();
        for (const command of list) this.requeue(command, ids);
      }
    } catch (error) {
      this.truncate(length);
      this.store.ids.rewindTo(nextId);
      throw error;
    }
  }

  truncate(length: number): void {
    if (length < this.commands.length) this.replace(this.commands.slice(0, length));
  }

  mark(): QueueMark {
    return { commands: this.commands, length: this.commands.length };
  }

  /** Goes back to a mark. Unless the queue has been flushed since, it costs only the commands that it drops. */
  rewind({ commands, length }: QueueMark): void {
    if (commands !== this.commands) this.replace(commands.slice(0, length));
    if (this.commands.length > length) this.knownBodies = undefined;
    for (const { op, id } of this.commands.splice(length).reverse()) {
      if (op !== 'spawn' && op !== 'despawn') continue;
      const earlier = this.displaced.pop();
      if (earlier === undefined) this.lifecycleCommands.delete(id);
      else this.lifecycleCommands.set(id, earlier);
    }
  }

  /** Commands never change, so the two lists can share them. */
  copyTo(list: Command[]): void {
    for (let index = 0; index < this.commands.length; index++) list[index] = this.commands[index];
    list.length = this.commands.length;
  }

  replace(commands: readonly Command[]): void {
    if (commands.length === 0 && this.commands.length === 0) return;
    this.commands = [];
    this.lifecycleCommands.clear();
    this.displaced.length = 0;
    this.knownBodies = undefined;
    this.store.clock.commandsSince = Infinity;
    for (const command of commands) this.push(command);
  }

  protected nextId(): number {
    return this.store.ids.offer(1);
  }

  protected markIssued(id: number): void {
    this.store.ids.markIssued(id);
  }

  /** Throws for a bad target. False if the entity will be dead once the queue has run. */
  private checkMove(call: string, id: number, x: number, y: number, z: number | undefined): boolean {
    const table = this.tableOf(id);
    if (table === undefined) checkPoint(call, x, y, z);
    else if (table.isPlaceless || !this.moves.isSafe(x, y, z))
      this.bodies.checkMove(id, this.lastSpawnOrDespawn(id), table, x, y, z);
    return table !== undefined;
  }

  /** The command is checked again, since one from another thread may have despawned its entity, or replaced it. */
  private requeue(command: Command, idsByTicket: Map<number, number>): void {
    const id = command.id > 0 ? command.id : idsByTicket.get(command.id);
    if (command.op === 'spawn') {
      idsByTicket.set(
        command.id,
        this.spawn(this.store.tables[command.table], { ...command.values, id }, command.space),
      );
    } else if (id === undefined || (command.aliveAt !== QUEUED_SPAWN && this.lastSpawnOrDespawn(id) !== undefined))
      return;
    else if (command.op === 'despawn') this.despawn(id);
    else if (command.op === 'park' || command.op === 'unpark') this.parkOrUnpark(command.op, id);
    else if (command.op === 'move') this.move(id, command.x, command.y, command.z);
    else if (command.op === 'teleport')
      this.teleport(id, targetOf(this.store, command), command.x, command.y, command.z);
    else this.set(id, { ...command.values, id });
  }

  private push(command: Command): void {
    const { clock } = this.store;
    this.commands.push(command);
    if (command.aliveAt !== QUEUED_SPAWN) clock.commandsSince = Math.min(clock.commandsSince, command.aliveAt);
    if (command.op !== 'spawn' && command.op !== 'despawn') return;
    this.displaced.push(this.lifecycleCommands.get(command.id));
    this.lifecycleCommands.set(command.id, command);
  }

  /** Ignores a despawn that was queued for an earlier entity with the same id. */
  private lastSpawnOrDespawn(id: number): Command | undefined {
    const lifecycle = this.lifecycleCommands.size === 0 ? undefined : this.lifecycleCommands.get(id);
    return lifecycle === undefined || lifecycle.aliveAt === QUEUED_SPAWN || locate(this.store, lifecycle) !== 0
      ? lifecycle
      : undefined;
  }

  private aliveAt(id: number): number {
    return this.lastSpawnOrDespawn(id) === undefined ? this.store.clock.read() : QUEUED_SPAWN;
  }

  /** Whether a spawn will be left out because its space was dropped, while another entity has taken its id. */
  private isLostToAnother({ id, space }: Command & { op: 'spawn' }): boolean {
    return this.store.spaces.withId(space) === undefined && this.store.directory.find(id) !== 0;
  }

  /** The table that an id will have once the queue has run. */
  private tableOf(id: number): Archetype | undefined {
    const { store } = this;
    store.commits.beforeQueueing();
    const lifecycle = this.lastSpawnOrDespawn(id);
    if (lifecycle?.op === 'spawn') return store.tables[lifecycle.table];
    const location = lifecycle === undefined ? store.directory.find(id) : 0;
    return location === 0 ? undefined : store.tableOf(clusterAt(location)).original;
  }

  private get bodies(): QueuedBodies {
    this.knownBodies ??= new QueuedBodies(this.store, this.commands);
    return this.knownBodies;
  }
}

/** A worker's queue. Ids from the counter would depend on timing, so a spawn gets a negative ticket instead. */
export class TicketQueue extends CommandQueue {
  private lastTicket = 0;

  protected override nextId(): number {
    return --this.lastTicket;
  }

  protected override markIssued(): void {}
}
