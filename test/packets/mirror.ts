// What a replica should hold, worked out from the world's own answers.
import assert from 'node:assert/strict';
import { GEOMETRY_COLUMNS, type Observer, type Schema, World } from 'hinterland';
import { Replica, type ReplicaEntity } from 'hinterland/replica';
import { isSameValue, type Values } from '../support/fields.js';
import { assertSameList } from '../support/lists.js';
import { memoized } from '../support/memoized.js';
import { Random } from '../support/random.js';

/** The ids whose private fields an observer gets, and those that it may not learn. */
export interface Rights {
  owns?: number[];
  group?: number[];
  /** Whether an `entity` field that holds this id reads 0. */
  conceals?(id: number): boolean;
}

export const referencesOf = memoized(({ fields = {} }: Schema): readonly string[] =>
  Object.keys(fields).filter((name) => fields[name] === 'entity'),
);

/** An entity's values with 0 for the ids that are concealed. */
export function shownValues(schema: Schema, stored: Values, { conceals }: Rights): Values {
  let shown = stored;
  for (const name of referencesOf(schema))
    if (stored[name] !== 0 && conceals?.(stored[name] as number)) shown = { ...shown, [name]: 0 };
  return shown;
}

type Errors = ReadonlyMap<string, number>;

function errorsFor(schema: Schema, audiences: string[]): Errors {
  const { shape, replicate = [], positionStep = 0.01, tolerance = 0 } = schema;
  const errors = new Map<string, number>();
  for (const name of GEOMETRY_COLUMNS[shape])
    errors.set(name, Math.max(positionStep / 2, name === 'radius' ? 0 : tolerance));
  for (const [name, rule] of Array.isArray(replicate)
    ? replicate.map((name) => [name, 'all'])
    : Object.entries(replicate)) {
    const { to = rule, step = 0 } = rule;
    if (audiences.includes(to)) errors.set(name, step / 2);
  }
  return errors;
}

const errorsByAudience = memoized((schema: Schema) => ({
  all: errorsFor(schema, ['all']),
  group: errorsFor(schema, ['all', 'group']),
  owner: errorsFor(schema, ['all', 'group', 'owner']),
}));

/** For each column that a replica should have of an entity, how far off it may be. */
export function allowedErrors(schema: Schema, id: number, { owns, group }: Rights): Errors {
  const errors = errorsByAudience(schema);
  return owns?.includes(id) ? errors.owner : group?.includes(id) ? errors.group : errors.all;
}

export function assertValue(entity: ReplicaEntity, name: string, stored: Values, error: number | undefined): void {
  if (error === undefined) assert.fail(`the replica got ${name} of ${entity.id}, which it may not see`);
  const held = entity[name];
  const value = stored[name];
  if (isSameValue(held, value)) return;
  const most = error > 0 ? (error + Math.abs(Number(value)) * 2 ** -50) * (1 + 1e-9) : -1;
  if (Math.abs(Number(held) - Number(value)) <= most) return;
  assert.fail(`${name} of ${entity.id} is ${held} in the replica, and ${value} in the world`);
}

export function assertMirrors(replica: Replica, observer: Observer, world: World, rights: Rights = {}): void {
  assertSameList(replica.ids(), observer.visible(), 'the replica');
  for (const entity of replica) {
    const table = world.tableOf(entity.id);
    const stored = table?.get(entity.id);
    assert.ok(table && stored);
    assert.equal(replica.tableOf(entity.id), table.name);
    assert.equal(replica.spaceOf(entity.id), world.spaceOf(entity.id)?.name);
    const errors = allowedErrors(table.schema, entity.id, rights);
    const shown = shownValues(table.schema, stored, rights);
    errors.forEach((error, name) => void assertValue(entity, name, shown, error));
    assert.equal(Object.keys(entity).length, 1 + errors.size, 'the keys of an entity');
  }
}

/** An observer and its replica, with a record of the callbacks. */
export class Client {
  events = { entered: [] as number[], left: [] as number[], changed: [] as number[] };
  readonly replica = new Replica({
    onEnter: ({ id }: ReplicaEntity) => this.events.entered.push(id),
    onLeave: ({ id }: ReplicaEntity) => this.events.left.push(id),
    onChange: ({ id }: ReplicaEntity) => this.events.changed.push(id),
  });

  constructor(
    readonly world: World,
    readonly observer: Observer,
    public rights: Rights = {},
  ) {}

  /** Sends one packet, checks the replica, and returns the packet. */
  sync(): Uint8Array {
    const packet = this.observer.encode();
    this.events = { entered: [], left: [], changed: [] };
    this.replica.apply(packet);
    assertMirrors(this.replica, this.observer, this.world, this.rights);
    return packet;
  }
}

export const NO_EVENTS = { entered: [], left: [], changed: [] };
export const EMPTY_PACKET_BYTES = 12;

/** NPCs that one client sees all of. `step` moves each a little. */
export function createTown(population: number, { origin = 0, firstId = 1 } = {}) {
  const world = new World({ firstId });
  const fields = { hp: 'u16', name: 'string', secret: 'u32' } as const;
  const npcs = world.table('npc', { shape: 'circle', fields, replicate: ['hp', 'name'] });
  const random = new Random(population);
  const near = () => origin + random.between(-100, 100);
  for (let count = 0; count < population; count++) npcs.spawn({ x: near(), y: near() });
  const step = () => {
    npcs.update(['x'], ({ count, x }) => {
      for (let row = 0; row < count; row++) x[row] += random.between(0.1, 1);
    });
    world.tick();
  };
  return { world, npcs, step, client: new Client(world, world.observe({ x: origin, y: origin, radius: 500 })) };
}
