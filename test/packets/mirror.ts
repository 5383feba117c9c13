// What a replica should hold, worked out from the world's own answers.
import assert from 'node:assert/strict';
import { type Observer, World } from 'hinterland';
import { Replica, type ReplicaEntity } from 'hinterland/replica';
import { GEOMETRY_COLUMNS } from '../support/bodies.js';
import { isSameValue, type Values } from '../support/fields.js';
import { assertSameList } from '../support/lists.js';
import { Random } from '../support/random.js';

function failAt(name: string, entity: ReplicaEntity, stored: Values): never {
  assert.fail(`${name} of ${entity.id} is ${entity[name]} in the replica, and ${stored[name]} in the world`);
}

export function assertMirrors(replica: Replica, observer: Observer, world: World): void {
  assertSameList(replica.ids(), observer.visible(), 'the replica');
  for (const entity of replica) {
    const table = world.tableOf(entity.id);
    assert.ok(table);
    const { shape, replicate = [], positionStep = Number.NaN } = table.schema;
    const geometry = GEOMETRY_COLUMNS[shape];
    assert.equal(replica.tableOf(entity.id), table.name);
    const stored = table.get(entity.id);
    assert.ok(stored);
    for (const name of geometry) {
      const tolerance = positionStep / 2 + Math.abs(Number(stored[name])) * 2 ** -50;
      const isNear = Math.abs(Number(entity[name]) - Number(stored[name])) <= tolerance * (1 + 1e-9);
      if (!isNear) failAt(name, entity, stored);
    }
    for (const name of replicate) if (!isSameValue(entity[name], stored[name])) failAt(name, entity, stored);
    assert.equal(Object.keys(entity).length, 1 + geometry.length + replicate.length, 'the keys of an entity');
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
  ) {}

  /** Sends one packet, checks the replica, and returns the packet. */
  sync(): Uint8Array {
    const packet = this.observer.encode();
    this.events = { entered: [], left: [], changed: [] };
    this.replica.apply(packet);
    assertMirrors(this.replica, this.observer, this.world);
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
