import { fail } from '../../storage/base/errors.js';
import { openPacket, type Receipt } from './envelope.js';
import { type Context, type Mirror, Patch, type RemoteTable } from './patch.js';
import { type ReplicaValue, refuse } from './reader.js';

/** An entity's id, geometry and replicated fields. */
export type ReplicaEntity = { readonly id: number } & Readonly<Record<string, ReplicaValue>>;

/** They are called once the whole packet has been applied: leaves, then enters, then changes. */
export interface ReplicaCallbacks<Entity = ReplicaEntity> {
  /** An entity has come into view. `table` is the name of its table. */
  onEnter?(entity: Entity, table: string): void;
  /** An entity in view has new values. */
  onChange?(entity: Entity, table: string): void;
  /** The entity has the last values that were sent. */
  onLeave?(entity: Entity, table: string): void;
}

const CALLBACKS = ['onLeave', 'onEnter', 'onChange'] as const;
const NOTHING: Context = { mirrors: new Map(), tables: new Map(), anchors: new Map(), idBlock: 0 };

type Events = Record<(typeof CALLBACKS)[number], Mirror[]>;

/** An instance of a class has fields of its own. In any other object, an unknown key is a misspelt callback. */
function checkCallbacks(callbacks: object): void {
  const expected = `a Replica takes an object with the functions ${CALLBACKS.join(', ')}`;
  if (typeof callbacks !== 'object' || callbacks === null) fail('INVALID_OPTION', expected);
  const known: readonly string[] = CALLBACKS;
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(callbacks));
  const isListener = !isPlain && known.some((name) => name in callbacks);
  const unknown = isListener ? undefined : Object.keys(callbacks).find((name) => !known.includes(name));
  const wrong =
    unknown ?? known.find((name) => !['undefined', 'function'].includes(typeof Reflect.get(callbacks, name)));
  if (wrong !== undefined) fail('INVALID_OPTION', `option '${wrong}' is wrong: ${expected}`);
}

function isSameTable(first: RemoteTable, second: RemoteTable): boolean {
  const { name, columns } = first;
  return (
    name === second.name &&
    columns.length === second.columns.length &&
    columns.every((column, index) => column.name === second.columns[index].name)
  );
}

/** A client's copy of what one observer sees, kept up to date by that observer's packets. */
export class Replica<Entity = ReplicaEntity> {
  private readonly callbacks: ReplicaCallbacks<Entity>;
  private readonly mirrors = new Map<number, Mirror>();
  private context = NOTHING;
  private last: Receipt | undefined = undefined;
  private source: number | undefined = undefined;

  constructor(callbacks: ReplicaCallbacks<Entity> = {}) {
    checkCallbacks(callbacks);
    this.callbacks = callbacks;
  }

  /** How many entities are in view. */
  get size(): number {
    return this.mirrors.size;
  }

  /** Whether an entity is in view. */
  has(id: number): boolean {
    return this.mirrors.has(id);
  }

  /** The same object for as long as the entity stays in view; packets update it in place. */
  get(id: number): Entity | undefined {
    return this.mirrors.get(id)?.values as Entity | undefined;
  }

  /** The name of an entity's table. */
  tableOf(id: number): string | undefined {
    return this.mirrors.get(id)?.table.name;
  }

  /** Ascending, like the observer's `visible()`. */
  ids(): number[] {
    return [...this.mirrors.keys()].sort((a, b) => a - b);
  }

  /** The entities, in the order in which they entered. */
  *[Symbol.iterator](): IterableIterator<Entity> {
    for (const { values } of this.mirrors.values()) yield values as Entity;
  }

  /** Applies the observer's next packet. Any other throws INVALID_PACKET, and leaves the replica as it was. */
  apply(packet: ArrayBufferView | ArrayBuffer): void {
    const { isWhole, number, checksum, records } = openPacket(packet, this.last);
    const patch = new Patch(records, isWhole ? NOTHING : this.context);
    if (isWhole) {
      const isSameSource = patch.source !== undefined && patch.source === this.source;
      if (isSameSource && this.last !== undefined && ((number - this.last.number) | 0) <= 0) {
        refuse(`it is number ${number}, and number ${this.last.number} has been applied already`);
      }
      this.source = patch.source;
      for (const id of this.mirrors.keys()) if (!patch.whole.has(id)) patch.left.add(id);
    }
    this.last = { number, checksum };
    this.context = { mirrors: this.mirrors, tables: patch.tables, anchors: patch.anchors, idBlock: patch.idBlock };
    this.announce(this.commit(patch));
  }

  private commit(patch: Patch): Events {
    const { mirrors } = this;
    const events: Events = { onLeave: [], onEnter: [], onChange: patch.changed };
    patch.writeChanges();
    for (const id of patch.left) {
      events.onLeave.push(mirrors.get(id) as Mirror);
      mirrors.delete(id);
    }
    for (const [id, mirror] of patch.whole) {
      const before = mirrors.get(id);
      if (before !== undefined && isSameTable(before.table, mirror.table)) {
        mirrors.set(id, { table: mirror.table, values: Object.assign(before.values, mirror.values) });
        events.onChange.push(before);
      } else {
        if (before !== undefined) events.onLeave.push(before);
        mirrors.set(id, mirror);
        events.onEnter.push(mirror);
      }
    }
    return events;
  }

  /** No later packet repeats these events, so a callback that throws must not cost the others their turn. */
  private announce(events: Events): void {
    const { callbacks } = this;
    const errors: unknown[] = [];
    for (const name of CALLBACKS) {
      if (callbacks[name] === undefined) continue;
      for (const { values, table } of events[name]) {
        try {
          callbacks[name](values as Entity, table.name);
        } catch (error) {
          if (errors.length === 0) errors.push(error);
        }
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
