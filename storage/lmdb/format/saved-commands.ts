// The commands that are queued when a checkpoint is made. They are saved as they are, and stay queued, so a checkpoint
// never changes when the running game sees them take effect. Whoever opens the checkpoint applies them.

import { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import type { AdvanceCall } from '../../entities/commits.js';
import type { Values } from '../../entities/row.js';
import { clusterAt } from '../../layout/lanes.js';
import type { Archetype, Column } from '../../schema/archetype.js';
import { Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { AXES } from '../../writes/bulk/advance.js';
import { type Command, locate, QUEUED_SPAWN } from '../../writes/commands/command.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Head } from './head.js';

export const COMMANDS_PREFIX = 'commands/';
/** The `RowLog` has records of the same form. */
export const LOG_PREFIX = 'log/';
/** A record ends with the command that takes it past this size. */
const PART_BYTES = 2 ** 16;
/** Most records of the log fit one of lmdb's pages. Finding several free pages in a row can take longer than the commit. */
const LOG_PART_BYTES = 3800;
const WORD_BYTES = 8;
const OPS = ['spawn', 'set', 'move', 'despawn', 'teleport', 'park', 'unpark'] as const;
/** Added to the operation of a command whose entity comes from a queued spawn. */
const FOLLOWS_SPAWN = OPS.length;
/** Only the log has this operation. */
const ADVANCE = OPS.length * 2;
const NO_COLUMN = -1;
const END_OF_VALUES = -1;
/** Stands for the space of a teleport that names none. */
const SAME_SPACE = -1;

export type LogEntry = Command | ({ readonly op: 'advance' } & AdvanceCall);

/** Writes f64 words. A string or bytes is its length, then its content padded to whole words. */
class PartWriter extends Bytes {
  word(value: number): void {
    const start = this.extend(WORD_BYTES);
    this.f64[start / WORD_BYTES] = value;
  }

  blob(content: Uint8Array): void {
    this.word(content.length);
    const start = this.extend(Math.ceil(content.length / WORD_BYTES) * WORD_BYTES);
    this.u8.fill(0, start + content.length, this.length).set(content, start);
  }

  entry(entry: LogEntry, tables: readonly Archetype[]): void {
    if (entry.op === 'advance') this.advance(entry, tables);
    else this.command(entry, tables);
  }

  private advance({ table, velocities, time }: AdvanceCall, tables: readonly Archetype[]): void {
    this.word(ADVANCE);
    this.table(table, tables);
    this.word(time);
    for (const name of AXES.map((axis) => velocities[axis]))
      this.word(name === undefined ? NO_COLUMN : table.column(name).index);
  }

  private command(command: Command, tables: readonly Archetype[]): void {
    this.word(OPS.indexOf(command.op) + (command.aliveAt === QUEUED_SPAWN ? FOLLOWS_SPAWN : 0));
    this.word(command.id);
    if (command.op === 'spawn' || command.op === 'teleport') this.word(command.space ?? SAME_SPACE);
    if (command.op === 'move' || command.op === 'teleport') {
      this.word(command.x);
      this.word(command.y);
      this.word(command.z ?? Number.NaN);
    } else if ('values' in command) this.row(tables[command.table], command.values, tables);
  }

  /** Ordinals change when a world is reopened, so this writes the table's position in the head. */
  private table(table: Archetype, tables: readonly Archetype[]): void {
    let position = 0;
    for (let ordinal = 0; ordinal < table.ordinal; ordinal++) if (isSaved(tables[ordinal])) position++;
    this.word(position);
  }

  private row(table: Archetype, values: Values, tables: readonly Archetype[]): void {
    this.table(table, tables);
    for (const name in values) {
      const value = values[name];
      if (name === 'id' || value === undefined) continue;
      this.word(table.column(name).index);
      if (typeof value === 'string') this.blob(Buffer.from(value, 'utf16le'));
      else if (value instanceof Uint8Array) this.blob(value);
      else this.word(Number(value));
    }
    this.word(END_OF_VALUES);
  }
}

const writer = new PartWriter();

/** A table with its columns in the head's order, which after a `refresh()` may differ from their order in memory. */
interface NumberedTable {
  readonly table: Archetype;
  readonly columns: readonly Column[];
}

class PartReader {
  private readonly bytes: Bytes;
  private index = 0;

  constructor(bytes: Bytes) {
    this.bytes = bytes;
  }

  get isDone(): boolean {
    return this.index * WORD_BYTES >= this.bytes.length;
  }

  entry(tables: readonly NumberedTable[], now: number): LogEntry {
    const code = this.word();
    return code === ADVANCE ? this.advance(tables) : this.command(code, tables, now);
  }

  private advance(tables: readonly NumberedTable[]): LogEntry {
    const { table, columns } = tables[this.word()];
    const time = this.word();
    const names = AXES.map((axis) => [axis, this.word()] as const)
      .filter(([, index]) => index !== NO_COLUMN)
      .map(([axis, index]) => [axis, columns[index].name]);
    return { op: 'advance', table, velocities: Object.fromEntries(names), time };
  }

  private command(code: number, tables: readonly NumberedTable[], now: number): Command {
    const id = this.word();
    const op = OPS[code % FOLLOWS_SPAWN];
    const aliveAt = code >= FOLLOWS_SPAWN ? QUEUED_SPAWN : now;
    if (op === 'despawn' || op === 'park' || op === 'unpark') return { op, id, aliveAt };
    const space = op === 'spawn' || op === 'teleport' ? this.word() : SAME_SPACE;
    if (op === 'move' || op === 'teleport') {
      const [x, y, z] = [this.word(), this.word(), this.word()];
      const move = { id, aliveAt, x, y, z: Number.isNaN(z) ? undefined : z };
      return op === 'move' ? { op, ...move } : { op, ...move, space: space === SAME_SPACE ? undefined : space };
    }
    const { table, columns } = tables[this.word()];
    const values: Record<string, unknown> = { id };
    for (let index = this.word(); index !== END_OF_VALUES; index = this.word()) {
      const { name, kind } = columns[index];
      if (kind === Kind.string) values[name] = this.blob().toString('utf16le');
      else if (kind === Kind.bytes) values[name] = new Uint8Array(this.blob());
      else values[name] = this.word();
    }
    const write = { id, aliveAt, table: table.ordinal, values };
    return op === 'set' ? { op, ...write } : { op, ...write, space };
  }

  private word(): number {
    return this.bytes.f64[this.index++];
  }

  private blob(): Buffer {
    const length = this.word();
    const start = this.index * WORD_BYTES;
    this.index += Math.ceil(length / WORD_BYTES);
    return this.bytes.u8.subarray(start, start + length);
  }
}

export function isSaved(table: Archetype): boolean {
  return table.schema.persist && !table.isDropped;
}

/** Leaves out the commands whose entity has died, or belongs to a table that is not saved. */
function* commandsToSave(store: Store, commands: readonly Command[]): Generator<Command> {
  const spawnedIn = new Map<number, Archetype>();
  for (const command of commands) {
    if (command.op === 'spawn') spawnedIn.set(command.id, store.tables[command.table]);
    let table = command.aliveAt === QUEUED_SPAWN ? spawnedIn.get(command.id) : undefined;
    if (table === undefined) {
      store.trim();
      const location = locate(store, command);
      if (location === 0) continue;
      table = store.tableOf(clusterAt(location));
    }
    if (isSaved(table) && (command.op !== 'set' || command.table === table.ordinal)) yield command;
  }
}

/** Goes on from what `writer` holds. The records are numbered from `firstPart`, and it returns the number after the last. */
function writeCommands(
  store: Store,
  commands: readonly LogEntry[],
  records: Records,
  prefix: string,
  firstPart: number,
): number {
  const partBytes = prefix === LOG_PREFIX ? LOG_PART_BYTES : PART_BYTES;
  let parts = firstPart;
  commands.forEach((command, index) => {
    writer.entry(command, store.tables);
    if (writer.length < partBytes && index < commands.length - 1) return;
    records.put(prefix + parts++, writer.content);
    writer.length = 0;
  });
  return parts;
}

/** Returns the new number of parts. The last one is filled up first, since each costs a removal later. */
export function appendToLog(store: Store, commands: readonly LogEntry[], records: Records, parts: number): number {
  if (commands.length === 0) return parts;
  const hasRoom =
    parts > 0 && records.read(LOG_PREFIX + (parts - 1), writer) === 'found' && writer.length < LOG_PART_BYTES;
  if (!hasRoom) writer.length = 0;
  return writeCommands(store, commands, records, LOG_PREFIX, hasRoom ? parts - 1 : parts);
}

/** Replaces the saved commands, for the checkpoint that follows the one in `head`. */
export function stageCommands(store: Store, commands: readonly Command[], records: Records, head: Head): void {
  const toSave = [...commandsToSave(store, commands)];
  writer.length = 0;
  const parts = writeCommands(store, toSave, records, COMMANDS_PREFIX, 0);
  for (let old = parts; old < (head.commandParts ?? 0); old++) records.remove(COMMANDS_PREFIX + old);
  head.commandParts = parts === 0 ? undefined : parts;
}

/** Each part is valid until the next is read. */
export function* readCommandParts(records: Records, prefix: string, count = 0): Generator<Bytes> {
  const bytes = new Bytes();
  for (let part = 0; part < count; part++) {
    const lookup = records.read(prefix + part, bytes);
    const what = prefix === LOG_PREFIX ? 'the log' : 'the queued commands';
    if (lookup !== 'found') fail('CORRUPT', `part ${part} of ${what} is ${lookup}`);
    yield bytes;
  }
}

/** The store's tables must match the head's, as for `readLog`. */
export function readCommands(store: Store, records: Records, head: Head): Command[] {
  return readEntries(store, records, head, COMMANDS_PREFIX, head.commandParts) as Command[];
}

export function readLog(store: Store, records: Records, head: Head): LogEntry[] {
  return readEntries(store, records, head, LOG_PREFIX, head.log?.parts);
}

function readEntries(store: Store, records: Records, head: Head, prefix: string, count = 0): LogEntry[] {
  const tables = head.tables.map(({ name, schema }): NumberedTable => {
    const table = store.tables.find((other) => isSaved(other) && other.name === name) as Archetype;
    const fields = Object.keys(schema.fields).map((field) => table.column(field));
    return { table, columns: [...table.geometry, table.category, ...fields] };
  });
  const entries: LogEntry[] = [];
  for (const part of readCommandParts(records, prefix, count)) {
    const reader = new PartReader(part);
    while (!reader.isDone) entries.push(reader.entry(tables, store.clock.read()));
  }
  return entries;
}
