// Decodes a packet's sections into what they would do to a replica. It changes nothing, so any section may be refused.

import { MOTION_BITS, Motion, Order, SECTION_BITS, Section } from '../../query/interest/wire/format.js';
import { advance, extrapolate, Pair, predict } from '../../query/interest/wire/prediction.js';
import type { ReplicaValue } from './entity-types.js';
import { readData } from './event-data.js';
import { Mirror } from './mirror.js';
import { type Reader, refuse } from './reader.js';
import { type RemoteColumn, type RemoteTable, readColumns, readTable, readValue } from './remote-table.js';

/** Why an entity left a replica. */
export type LeaveReason = 'despawned' | 'unseen';

/** A table's entities, in the order in which packets count them. */
export interface RemoteRoster {
  readonly table: RemoteTable;
  readonly privateColumns: readonly RemoteColumn[];
  readonly mirrors: Mirror[];
}

/** What earlier packets said, which later ones rely on. */
export interface Context {
  readonly mirrors: ReadonlyMap<number, Mirror>;
  /** By the table's number. */
  readonly rosters: ReadonlyMap<number, RemoteRoster>;
  /** The name of the space of the next enter or teleport. */
  readonly space: string;
}

/** What `Patch.numbers` holds for each changed entity. */
export const enum Staged {
  motion = 0,
  /** 0 if it was held back since the entity was last sent, or 1 more than the ticks up to the last packet that it was. */
  delay = 1,
  /** Where its other fields end in `Patch.fields`. */
  fieldsEnd = 2,
  /** 0 if it only moved. */
  hasFields = 3,
  pairs = 4,
}

export interface PrivateUpdate {
  readonly mirror: Mirror;
  readonly columns: readonly RemoteColumn[];
  /** `undefined` for one that stays as it is. */
  readonly values: readonly (ReplicaValue | undefined)[];
}

const NO_DELAY = 1;

/** Shared by all patches, since one is applied before any callback can start another. */
let numbers = new Float64Array(1024);

export class Patch {
  readonly rosters: Map<number, RemoteRoster>;
  space: string;
  /** The space that each of the teleports among `changed` leads to. */
  readonly jumps = new Map<Mirror, string>();
  source: number | undefined = undefined;
  readonly left = new Map<number, LeaveReason>();
  readonly entered = new Map<number, { readonly mirror: Mirror; readonly ordinal: number }>();
  readonly changed: Mirror[] = [];
  /** The new values of fields that are not stepped. */
  readonly fields: { readonly name: string; readonly value: ReplicaValue }[] = [];
  readonly privateUpdates: PrivateUpdate[] = [];
  readonly events: { readonly name: string; readonly data: unknown }[] = [];
  lostEvents = 0;
  private numbersEnd = 0;
  private readonly mirrors: Context['mirrors'];
  private readonly reader: Reader;
  private readonly time: number;
  /** Stands for this patch in `Mirror.readBy`, without keeping it alive. */
  private readonly token = {};
  /** Of the list in hand: the index after its last item, and its last absolute coordinate on each axis. */
  private next = 0;
  private anchor = [0, 0, 0];

  constructor(reader: Reader, { mirrors, rosters, space }: Context, time: number) {
    this.space = space;
    this.reader = reader;
    this.mirrors = mirrors;
    this.rosters = new Map(rosters);
    this.time = time;
    while (reader.bitsLeft >= SECTION_BITS) this.readSection(reader.bits(SECTION_BITS));
  }

  /** A record for each of `changed`, end to end. */
  get numbers(): Float64Array {
    return numbers;
  }

  private readSection(section: Section): void {
    const { reader } = this;
    if (section === Section.end) {
      if (reader.bitsLeft >= 32) refuse('it goes on after its end');
    } else if (section === Section.source) this.source = reader.i32();
    else if (section === Section.privateValues) this.readPrivateValues();
    else if (section === Section.event) this.readEvent();
    else if (section === Section.lostEvents) this.lostEvents += reader.unsigned(Order.value);
    else if (section === Section.space) this.space = reader.string();
    else if (section > Section.space) refuse(`it has a section of unknown type ${section}`);
    else this.readTableSection(section, reader.unsigned(Order.small));
  }

  private readTableSection(section: Section, ordinal: number): void {
    const { reader, rosters } = this;
    const roster = rosters.get(ordinal);
    this.next = 0;
    this.anchor = [0, 0, 0];
    if (section === Section.table) {
      if (roster !== undefined && roster.mirrors.length > 0) refuse(`it describes table ${ordinal}, which is in use`);
      rosters.set(ordinal, { table: readTable(reader), privateColumns: [], mirrors: [] });
    } else if (roster === undefined) refuse(`it speaks of table ${ordinal}, which was never described`);
    else if (section === Section.privateColumns)
      rosters.set(ordinal, { ...roster, privateColumns: readColumns(reader) });
    else if (section === Section.leaves) rosters.set(ordinal, { ...roster, mirrors: this.readLeaves(roster) });
    else if (section === Section.enters) this.readEnters(roster.table, ordinal);
    else {
      for (let mirror = this.nextItem(roster); mirror !== undefined; mirror = this.nextItem(roster)) {
        this.readChange(mirror, section === Section.delayedChanges ? reader.unsigned(Order.small) : NO_DELAY);
      }
    }
  }

  /** `undefined` at the end of the list. */
  private nextItem({ mirrors }: RemoteRoster): Mirror | undefined {
    let index = this.next;
    if (!this.reader.flag()) {
      const skipped = this.reader.unsigned(Order.small);
      if (skipped === 0) return undefined;
      index += skipped;
    }
    if (index >= mirrors.length) index -= mirrors.length;
    if (index >= mirrors.length) refuse('it speaks of an entity that is not in view');
    this.next = index + 1;
    return mirrors[index];
  }

  /** Returns those that stay. */
  private readLeaves(roster: RemoteRoster): Mirror[] {
    for (let mirror = this.nextItem(roster); mirror !== undefined; mirror = this.nextItem(roster)) {
      this.left.set(mirror.values.id, this.reader.flag() ? 'despawned' : 'unseen');
    }
    return roster.mirrors.filter(({ values }) => !this.left.has(values.id));
  }

  private readEnters(table: RemoteTable, ordinal: number): void {
    const { reader } = this;
    for (let id = 0; reader.flag(); ) {
      id += (reader.flag() ? -1 : 1) * reader.unsigned(Order.id);
      if (!(Number.isSafeInteger(id) && id > 0)) refuse(`${id} is no id`);
      if (this.find(id) !== undefined) refuse(`entity ${id} enters, but is in view already`);
      const mirror = new Mirror(table, id, this.space);
      table.columns.forEach((column, index) => {
        const isStepped = index < table.steppedCount;
        if (isStepped)
          advance(mirror.pairs, index * Pair.length, this.readAbsolute(table, index), reader.unrounded, false);
        mirror.values[column.name] = isStepped ? mirror.valueOfPair(index) : readValue(reader, column);
      });
      mirror.correctedAt = mirror.sentAt = this.time;
      this.entered.set(id, { mirror, ordinal });
    }
    if (!reader.flag()) refuse('a list of enters has no end');
  }

  private readAbsolute({ coordinateCount, axes }: RemoteTable, column: number): number {
    if (column >= coordinateCount) return this.reader.steps(0, Order.value);
    const steps = this.reader.steps(this.anchor[column % axes], Order.coordinate);
    this.anchor[column % axes] = steps || 0;
    return steps;
  }

  private readChange(mirror: Mirror, delay: number): void {
    const { reader, time } = this;
    const { table, pairs, correctedAt, span } = mirror;
    const { columns, coordinateCount, steppedCount, drifts } = table;
    if (mirror.readBy === this.token) refuse(`it changes entity ${mirror.values.id} twice`);
    mirror.readBy = this.token;
    const record = this.stage(mirror);
    const staged = numbers;
    const isOnlyMove = reader.flag();
    const isMove = isOnlyMove || reader.flag();
    const isAbsolute = !isMove && reader.flag();
    const motion: Motion = isMove ? Motion.move : reader.bits(MOTION_BITS);
    if (motion === Motion.teleport) this.jumps.set(mirror, this.space);
    const keepsMoving = !isAbsolute && motion === Motion.move && !(drifts && time === correctedAt);
    for (let column = 0, at = record + Staged.pairs; column < steppedCount; column++, at += Pair.length) {
      const isCoordinate = column < coordinateCount;
      staged[at] = pairs[column * Pair.length];
      staged[at + 1] = pairs[column * Pair.length + 1];
      if (isCoordinate ? motion !== Motion.none : !isOnlyMove && reader.flag()) {
        const base = drifts && isCoordinate ? extrapolate(staged, at, time - correctedAt, span) : predict(staged, at);
        const steps = isAbsolute ? this.readAbsolute(table, column) : reader.steps(base, Order.small);
        advance(staged, at, steps, reader.unrounded, isCoordinate ? keepsMoving : !isAbsolute);
      } else if (!(drifts && isCoordinate)) advance(staged, at, staged[at], staged[at + 1], false);
    }
    for (let column = steppedCount; column < columns.length && !isOnlyMove; column++) {
      if (reader.flag()) this.fields.push({ name: columns[column].name, value: readValue(reader, columns[column]) });
    }
    staged[record + Staged.motion] = motion;
    staged[record + Staged.hasFields] = isOnlyMove ? 0 : 1;
    staged[record + Staged.delay] = delay;
    staged[record + Staged.fieldsEnd] = this.fields.length;
  }

  /** Returns where the entity's record starts. */
  private stage(mirror: Mirror): number {
    const record = this.numbersEnd;
    this.numbersEnd += Staged.pairs + mirror.pairs.length;
    if (this.numbersEnd > numbers.length) {
      const larger = new Float64Array(this.numbersEnd * 2);
      larger.set(numbers);
      numbers = larger;
    }
    this.changed.push(mirror);
    return record;
  }

  private readPrivateValues(): void {
    const { reader } = this;
    const id = reader.unsigned(Order.id);
    const count = reader.unsigned(Order.small);
    const mirror = this.find(id) ?? refuse(`it speaks of entity ${id}, which is not in view`);
    const described = [...this.rosters.values()].find(({ table }) => table === mirror.table)?.privateColumns ?? [];
    if (count > described.length) refuse(`it gives entity ${id} fields that were never described`);
    const columns = described.slice(0, count);
    const values = columns.map((column) => (reader.flag() ? readValue(reader, column) : undefined));
    this.privateUpdates.push({ mirror, columns, values });
  }

  private readEvent(): void {
    const { reader } = this;
    reader.align();
    this.events.push({ name: reader.string(), data: readData(reader) });
    reader.align();
  }

  /** An entity that is in view, as far as the packet has been read. */
  private find(id: number): Mirror | undefined {
    return this.entered.get(id)?.mirror ?? (this.left.has(id) ? undefined : this.mirrors.get(id));
  }
}
