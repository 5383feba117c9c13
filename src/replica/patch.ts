// Decodes a packet's records into what they would do to a replica. It changes nothing, so any record may be refused.

import {
  ANCHOR_STEPS,
  BLOCK_IDS,
  coordinateOffset,
  MOVE_ID_OFFSET,
  MoveRun,
  moveBytes,
  Tag,
  WireType,
} from '../../query/interest/wire/format.js';
import { type Reader, type ReplicaValue, refuse } from './reader.js';

export type Values = { id: number } & Record<string, ReplicaValue>;

export interface RemoteTable {
  readonly ordinal: number;
  readonly name: string;
  readonly stepsPerUnit: number;
  readonly axes: number;
  /** How many of the first columns a move writes. */
  readonly coordinates: number;
  readonly columns: readonly { readonly name: string; readonly type: WireType }[];
}

export interface Mirror {
  readonly table: RemoteTable;
  readonly values: Values;
}

/** What earlier packets said, which later ones rely on. Tables and anchors are by ordinal. */
export interface Context {
  readonly mirrors: ReadonlyMap<number, Mirror>;
  readonly tables: ReadonlyMap<number, RemoteTable>;
  readonly anchors: ReadonlyMap<number, readonly number[]>;
  readonly idBlock: number;
}

export class Patch {
  readonly tables: Map<number, RemoteTable>;
  readonly anchors: Map<number, readonly number[]>;
  idBlock: number;
  source: number | undefined = undefined;
  readonly left = new Set<number>();
  /** Entities with all their values, whether they enter or replace one. */
  readonly whole = new Map<number, Mirror>();
  readonly changed: Mirror[] = [];
  /** Three lists of one length: which object gets which value under which name. */
  private readonly targets: Values[] = [];
  private readonly names: string[] = [];
  private readonly values: ReplicaValue[] = [];
  private readonly mirrors: Context['mirrors'];
  private readonly reader: Reader;

  constructor(reader: Reader, { mirrors, tables, anchors, idBlock }: Context) {
    this.reader = reader;
    this.mirrors = mirrors;
    this.tables = new Map(tables);
    this.anchors = new Map(anchors);
    this.idBlock = idBlock;
    while (!reader.isDone) this.readRecord(reader.u8());
  }

  /** Gives the `changed` entities their new values. */
  writeChanges(): void {
    const { targets, names, values } = this;
    for (let index = 0; index < targets.length; index++) targets[index][names[index]] = values[index];
  }

  private readRecord(tag: number): void {
    if (tag & Tag.moves) this.readMoves((tag & MoveRun.countMask) + 1, (tag & MoveRun.wide) !== 0);
    else if (tag === Tag.change) this.readChange();
    else if (tag === Tag.enter || tag === Tag.replace) this.readWhole(tag === Tag.replace);
    else if (tag === Tag.leave) this.left.add(this.mirror(this.reader.unsigned()).values.id);
    else if (tag === Tag.anchor) this.readAnchor();
    else if (tag === Tag.idBlock) this.idBlock = this.reader.unsigned();
    else if (tag === Tag.table) this.readTable();
    else if (tag === Tag.source) this.source = this.reader.i32();
    else if (tag !== Tag.padding) refuse(`it has a record of unknown type ${tag}`);
  }

  private readTable(): void {
    const { reader } = this;
    const [ordinal, name, step] = [reader.unsigned(), reader.string(), reader.f64()];
    const [axes, coordinates, columnCount] = [reader.u8(), reader.u8(), reader.u8()];
    const columns = Array.from({ length: columnCount }, () => ({ name: reader.string(), type: reader.u8() }));
    const isSound =
      step > 0 &&
      (axes === 2 || axes === 3) &&
      (coordinates === axes || coordinates === axes * 2) &&
      coordinates <= columnCount &&
      columns.every((column) => column.type <= WireType.bytes && column.name !== 'id' && column.name !== '__proto__');
    if (!isSound) refuse(`its description of table ${ordinal} makes no sense`);
    this.tables.set(ordinal, { ordinal, name, stepsPerUnit: 1 / step, axes, coordinates, columns });
    this.anchors.delete(ordinal);
  }

  private readWhole(isReplacement: boolean): void {
    const { reader } = this;
    const id = reader.unsigned();
    const table = this.table(reader.unsigned());
    if (isReplacement) this.mirror(id);
    else if (this.mirrors.has(id) && !this.left.has(id)) refuse(`entity ${id} enters, but is in view already`);
    const values: Values = { id };
    for (const { name, type } of table.columns) values[name] = reader.value(type, table.stepsPerUnit);
    this.whole.set(id, { table, values });
  }

  private readChange(): void {
    const { reader } = this;
    const mirror = this.mirror(reader.unsigned());
    const { columns, stepsPerUnit } = mirror.table;
    let mask = 0;
    for (let index = 0; index < columns.length; index++) {
      mask = index % 8 === 0 ? reader.u8() : mask >> 1;
      if (mask & 1) this.stage(mirror, columns[index].name, reader.value(columns[index].type, stepsPerUnit));
    }
    this.changed.push(mirror);
  }

  private readAnchor(): void {
    const { reader } = this;
    this.anchors.set(this.table(reader.unsigned()).ordinal, [reader.signed(), reader.signed(), reader.signed()]);
  }

  private readMoves(count: number, isWide: boolean): void {
    const { reader } = this;
    const { view } = reader;
    const shift = [reader.i8(), reader.i8(), reader.i8()];
    const nextMover = (): Mirror => this.mirror(this.idBlock * BLOCK_IDS + reader.peekI32(MOVE_ID_OFFSET));
    const { table } = nextMover();
    const { ordinal, columns, axes, coordinates, stepsPerUnit } = table;
    const anchor = shift.map((distance, axis) => (this.anchors.get(ordinal)?.[axis] ?? 0) + distance);
    this.anchors.set(ordinal, anchor);
    for (let move = 0; move < count; move++) {
      const mirror = nextMover();
      if (mirror.table !== table) refuse('a run of moves spans two tables');
      const start = reader.skip(moveBytes(coordinates, isWide));
      for (let index = 0; index < coordinates; index++) {
        const at = start + coordinateOffset(index, isWide);
        const steps =
          anchor[index % axes] * ANCHOR_STEPS + (isWide ? view.getInt32(at, true) : view.getInt16(at, true));
        this.stage(mirror, columns[index].name, steps / stepsPerUnit);
      }
      this.changed.push(mirror);
    }
  }

  private stage({ values }: Mirror, name: string, value: ReplicaValue): void {
    this.targets.push(values);
    this.names.push(name);
    this.values.push(value);
  }

  private mirror(id: number): Mirror {
    return this.mirrors.get(id) ?? refuse(`it speaks of entity ${id}, which is not in view`);
  }

  private table(ordinal: number): RemoteTable {
    return this.tables.get(ordinal) ?? refuse(`it speaks of table ${ordinal}, which was never described`);
  }
}
