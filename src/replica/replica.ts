import { ticksBetween } from '../../query/interest/wire/prediction.js';
import { fail } from '../../storage/base/errors.js';
import { Commit } from './commit.js';
import type { EntityOf, ReplicaEntity, TableName } from './entity-types.js';
import { openPacket, type Receipt } from './envelope.js';
import type { ChangeDetails, Mirror } from './mirror.js';
import { type Context, type LeaveReason, Patch } from './patch.js';
import { refuse } from './reader.js';
import type { Position } from './trail.js';

/** They are called once the whole packet has been applied: leaves, then enters, then changes, then events. */
export interface ReplicaCallbacks<Tables = ReplicaEntity> {
  /** An entity has come into view. `table` is the name of its table. */
  onEnter?(entity: EntityOf<Tables>, table: TableName<Tables>): void;
  /** An entity in view has new values. */
  onChange?(entity: EntityOf<Tables>, table: TableName<Tables>, change: ChangeDetails<EntityOf<Tables>>): void;
  /** The entity has the last values that were sent. */
  onLeave?(entity: EntityOf<Tables>, table: TableName<Tables>, reason: LeaveReason): void;
  /** An event from `world.emit`. */
  onEvent?(name: string, data: unknown): void;
  /** The server dropped this many events, because too many were waiting for this client. */
  onEventsLost?(count: number): void;
}

const CALLBACKS = ['onLeave', 'onEnter', 'onChange', 'onEventsLost', 'onEvent'] as const;
const NOTHING: Context = { mirrors: new Map(), rosters: new Map(), space: 'main' };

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

/**
 * A client's copy of what one observer sees, kept up to date by that observer's packets.
 * `Tables` gives a schema for each table's name, or one type for every entity.
 */
export class Replica<Tables = ReplicaEntity> {
  private readonly callbacks: ReplicaCallbacks<Tables>;
  private readonly mirrors = new Map<number, Mirror>();
  private context = NOTHING;
  private last: Receipt | undefined = undefined;
  private source: number | undefined = undefined;
  private time = 0;
  private lostCount = 0;

  constructor(callbacks: ReplicaCallbacks<Tables> = {}) {
    checkCallbacks(callbacks);
    this.callbacks = callbacks;
  }

  /** How many entities are in view. */
  get size(): number {
    return this.mirrors.size;
  }

  /** `world.ticks` when the last packet was encoded. */
  get tick(): number {
    return this.last?.tick ?? 0;
  }

  /** How many events the server has dropped in all, because too many were waiting for this client. */
  get lostEvents(): number {
    return this.lostCount;
  }

  /** Whether an entity is in view. */
  has(id: number): boolean {
    return this.mirrors.has(id);
  }

  /** The same object for as long as the entity stays in view; packets update it in place. */
  get(id: number): EntityOf<Tables> | undefined;
  /** The same, with the type of one table. An entity of another table gives `undefined`. */
  get<Name extends TableName<Tables>>(id: number, table: Name): EntityOf<Tables, Name & keyof Tables> | undefined;
  get(id: number, table?: string): unknown {
    const mirror = this.mirrors.get(id);
    return typeof table !== 'string' || mirror?.table.name === table ? mirror?.values : undefined;
  }

  /** The name of an entity's table. */
  tableOf(id: number): TableName<Tables> | undefined {
    return this.mirrors.get(id)?.table.name as TableName<Tables> | undefined;
  }

  /** The name of an entity's space, or `undefined` if it is not in view or has no place. */
  spaceOf(id: number): string | undefined {
    return this.mirrors.get(id)?.space || undefined;
  }

  /** Ascending, like the observer's `visible()`. */
  ids(): number[] {
    return [...this.mirrors.keys()].sort((a, b) => a - b);
  }

  /** The entities, in the order in which they entered. */
  *[Symbol.iterator](): IterableIterator<EntityOf<Tables>> {
    for (const { values } of this.mirrors.values()) yield values as EntityOf<Tables>;
  }

  /** Where an entity's centre was at a recent tick, which may be fractional. It throws for one that is not in view. */
  sample(id: number, tick: number): Position;
  /** The same, written into `out`. */
  sample<Out extends object>(id: number, tick: number, out: Out): Out & Position;
  sample(id: number, tick: number, out: object = { x: 0, y: 0, z: 0 }): object {
    const mirror = this.mirrors.get(id) ?? fail('NO_SUCH_ENTITY', `sample: entity ${String(id)} is not in view`);
    if (mirror.table.coordinateCount === 0) fail('NO_PLACE', `sample: entity ${id} has no position`);
    if (typeof tick !== 'number' || Number.isNaN(tick))
      fail('INVALID_VALUE', `sample needs a tick, got ${String(tick)}`);
    if (typeof out !== 'object' || out === null)
      fail('INVALID_VALUE', `sample writes into an object, got ${String(out)}`);
    if (mirror.trail === undefined) mirror.center(out as Position);
    else mirror.trail.sample(tick, out as Position);
    return out;
  }

  /** Applies the observer's next packet. Any other throws INVALID_PACKET, and leaves the replica as it was. */
  apply(packet: ArrayBufferView | ArrayBuffer): void {
    const { isWhole, number, checksum, tick, sections } = openPacket(packet, this.last);
    const time = isWhole ? 0 : this.time + ticksBetween(this.tick, tick);
    const moment = { tick, tickBefore: this.tick, time, timeBefore: this.time };
    const patch = new Patch(sections, isWhole ? NOTHING : this.context, moment.time);
    if (isWhole) {
      const isSameSource = patch.source !== undefined && patch.source === this.source;
      if (isSameSource && this.last !== undefined && ((number - this.last.number) | 0) <= 0) {
        refuse(`it is number ${number}, and number ${this.last.number} has been applied already`);
      }
      this.source = patch.source;
      for (const id of this.mirrors.keys()) if (!patch.entered.has(id)) patch.left.set(id, 'unseen');
    }
    this.last = { number, checksum, tick };
    this.time = moment.time;
    this.lostCount += patch.lostEvents;
    this.context = { mirrors: this.mirrors, rosters: patch.rosters, space: patch.space };
    const commit = new Commit(this.mirrors, moment, this.callbacks.onChange !== undefined);
    commit.apply(patch);
    this.announce(commit, patch);
  }

  /** No later packet repeats these calls, so a callback that throws must not cost the others their turn. */
  private announce({ left, entered, changed, details }: Commit, { events, lostEvents }: Patch): void {
    const callbacks = this.callbacks as unknown as ReplicaCallbacks<Mirror['values']>;
    const errors: unknown[] = [];
    function callEach<Item>(items: readonly Item[], call: (item: Item, index: number) => void): void {
      for (let index = 0; index < items.length; index++) {
        try {
          call(items[index], index);
        } catch (error) {
          if (errors.length === 0) errors.push(error);
        }
      }
    }
    callEach(left, ({ mirror, reason }) => callbacks.onLeave?.(mirror.values, mirror.table.name, reason));
    callEach(entered, ({ values, table }) => callbacks.onEnter?.(values, table.name));
    callEach(changed, ({ values, table }, index) => callbacks.onChange?.(values, table.name, details[index]));
    if (lostEvents > 0) callEach([lostEvents], (count) => callbacks.onEventsLost?.(count));
    callEach(events, ({ name, data }) => callbacks.onEvent?.(name, data));
    if (errors.length > 0) throw errors[0];
  }
}
