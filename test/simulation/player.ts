// A client, checked at every packet. Its twin observer polls at the same moments, and the observer operations vouch for
// polls. Whatever a packet changes must be true now and be for this client, so it never holds what it may not see.
import assert from 'node:assert/strict';
import type { Observer, ObserverOptions } from 'hinterland';
import { Replica, type ReplicaEntity } from 'hinterland/replica';
import type { WorkerObserver } from 'hinterland/workers';
import {
  allowedErrors,
  assertMirrors,
  assertValue,
  type Rights,
  referencesOf,
  shownValues,
} from '../packets/mirror.js';
import { GEOMETRY_COLUMNS } from '../support/bodies.js';
import { assertSameIds } from '../support/lists.js';
import { ObserverOracle, type View } from '../support/observer-oracle.js';
import type { TableSpec } from '../support/oracle.js';
import { observerOptions } from './operations/observers.js';
import type { Simulation } from './simulation.js';

export type Pacing = Pick<ObserverOptions, 'rates' | 'maxBytes'>;

/** No entity of the simulation takes this many bytes, with its table's description. */
export const LARGEST_ENTITY_BYTES = 2000;

export class Player {
  readonly observer: Observer | WorkerObserver;
  readonly model: ObserverOracle;
  /** How often it is sent a packet, relative to the others. */
  readonly weight: number;
  pacing: Pacing = {};
  /** The events that it may get, by number, and whether it must. */
  readonly expectedEvents = new Map<number, boolean>();
  private readonly simulation: Simulation;
  private readonly twin: Observer;
  private readonly replica: Replica;
  /** As they were when the last packet came. */
  private rights: Rights = {};
  private calls = { entered: [] as number[], left: [] as number[], changed: [] as number[] };
  private readonly jumps = new Set<number>();
  /** Those of which the packet changed only `entity` fields. That takes no write to them. */
  private readonly retargeted = new Set<number>();
  /** Whether the last packet left nothing out, and the next is not a whole one. */
  private isUpToDate = true;
  /** The ids that `owns` or `group` has listed since the last packet. */
  private listed: number[] = [];

  constructor(simulation: Simulation, view: View, observe: (options: ObserverOptions) => Observer | WorkerObserver) {
    this.simulation = simulation;
    this.observer = observe(observerOptions(simulation, view));
    this.twin = simulation.world.observe(observerOptions(simulation, view));
    this.model = new ObserverOracle(simulation.oracle, view);
    this.weight = simulation.random.pick([1, 5, 20]);
    this.replica = new Replica({
      onEnter: (entity) => this.check(entity, Object.keys(entity), this.calls.entered),
      onChange: (entity, tableName, { previous, teleported }) => {
        const table = this.tableNamed(tableName);
        const names = Object.keys(previous);
        if (teleported) this.jumps.add(entity.id);
        if (names.every((name) => table?.fields[name] === 'entity')) this.retargeted.add(entity.id);
        this.check(entity, names, this.calls.changed);
      },
      onLeave: ({ id }, _, reason) => this.checkLeave(id, reason),
      onEvent: (_, number) => this.checkEvent(number as number),
    });
  }

  get isPaced(): boolean {
    return this.pacing.rates !== undefined || this.pacing.maxBytes !== undefined;
  }

  visible(): number[] {
    return this.twin.visible();
  }

  steer(change: View): void {
    for (const { owns = [], group = [] } of [this.model.view, change]) this.listed.push(...owns, ...group);
    for (const observer of [this.observer, this.twin]) observer.configure(observerOptions(this.simulation, change));
    this.model.view = { ...this.model.view, ...change };
  }

  pace(pacing: Pacing): void {
    this.pacing = pacing;
    for (const observer of [this.observer, this.twin])
      observer.configure({ rates: undefined, maxBytes: undefined, ...pacing });
  }

  reset(): void {
    for (const observer of [this.observer, this.twin]) observer.reset();
    this.isUpToDate = false;
  }

  dispose(): void {
    for (const observer of [this.observer, this.twin]) observer.dispose();
  }

  /** Call it before anything else is written. */
  receive(packet: Uint8Array): void {
    const { maxBytes = Infinity } = this.pacing;
    const { entered, left, changed } = this.twin.poll();
    const seenBefore = this.model.seen;
    this.jumps.clear();
    this.retargeted.clear();
    const visible = this.twin.visible();
    this.model.seen = new Map();
    for (const id of visible) this.model.seen.set(id, this.simulation.oracle.get(id));
    const { owns, group } = this.model.view;
    this.rights = { owns, group, conceals: this.model.conceals.bind(this.model) };
    this.calls = { entered: [], left: [], changed: [] };
    this.replica.apply(packet);
    const { calls, replica } = this;
    assert.equal(replica.tick, this.simulation.world.ticks);
    assert.equal(new Set(calls.changed).size, calls.changed.length, 'onChange is called once for an entity');
    const most = maxBytes >= LARGEST_ENTITY_BYTES ? maxBytes : maxBytes + LARGEST_ENTITY_BYTES;
    assert.ok(packet.length <= most, `a packet of ${packet.length} bytes under maxBytes ${maxBytes}`);
    if (maxBytes === Infinity) this.checkHoldings(visible);
    if (!this.isPaced) this.checkComplete();
    if (!this.isPaced && this.isUpToDate) {
      // After a restore, an id that is in another table now leaves and enters, where a poll calls it changed.
      const changedIds = new Set(changed);
      const isEvent = (id: number) => !changedIds.has(id);
      assertSameIds(calls.entered.filter(isEvent), entered, 'onEnter');
      assertSameIds(calls.left.filter(isEvent), left, 'onLeave');
      const hasJumped = (id: number) => seenBefore.get(id)?.jumpedAt !== this.model.seen.get(id)?.jumpedAt;
      const untold = changed.filter((id) => hasJumped(id) && !this.jumps.has(id) && !calls.entered.includes(id));
      assertSameIds(untold, [], 'teleports that came as moves');
      const needsWrite = (id: number) =>
        !this.simulation.oracle.get(id).table.tolerance && !this.listed.includes(id) && !this.retargeted.has(id);
      assertSameIds(calls.changed.filter(isEvent).filter(needsWrite), [], 'onChange with no change');
    }
    this.isUpToDate = !this.isPaced;
    this.listed = [];
  }

  /** For a moment at which nothing can be held back. */
  checkComplete(): void {
    assertMirrors(this.replica, this.twin, this.simulation.world, this.rights);
    assert.deepEqual(
      [...this.expectedEvents].filter(([, isCertain]) => isCertain),
      [],
      'events that never came',
    );
    this.expectedEvents.clear();
  }

  /** Rates delay no enter or leave, nor the removal of a private field or a concealed id. */
  private checkHoldings(visible: number[]): void {
    assertSameIds(this.replica.ids(), visible, 'the replica and its twin');
    for (const entity of this.replica) {
      const { id } = entity;
      const { table } = this.simulation.oracle.get(id);
      for (const name of referencesOf(table))
        if (entity[name] && this.model.conceals(entity[name] as number))
          assert.fail(`${name} of ${id} holds a concealed id`);
      const allowed = allowedErrors(table, id, this.rights);
      const keys = Object.keys(entity);
      if (keys.length !== 1 + allowed.size || !keys.every((key) => key === 'id' || allowed.has(key)))
        assert.fail(`the keys of ${id} are ${keys}, not id,${[...allowed.keys()]}`);
    }
  }

  private check(entity: ReplicaEntity, names: string[], calls: number[]): void {
    const { id } = entity;
    const table = this.tableNamed(this.replica.tableOf(id));
    calls.push(id);
    // Under rates or a budget, the replica goes on extrapolating while a correction or a leave is held back.
    const extrapolated: readonly string[] =
      table?.tolerance && this.isPaced && calls === this.calls.changed ? GEOMETRY_COLUMNS[table.shape] : [];
    const received = names.filter((name) => name !== 'id' && name in entity && !extrapolated.includes(name));
    if (received.length === 0) return;
    const seen = this.model.seen.get(id) ?? assert.fail(`the replica got ${received} of ${id}, which is not in view`);
    if ((received.includes('x') || received.includes('minX')) && this.replica.spaceOf(id) !== seen.space)
      assert.fail(`the space of ${id} is ${this.replica.spaceOf(id)}, not ${seen.space}`);
    const shown = shownValues(seen.table, seen.values, this.rights);
    const allowed = allowedErrors(seen.table, id, this.rights);
    for (const name of received) assertValue(entity, name, shown, allowed.get(name));
  }

  private tableNamed(name: string | undefined): TableSpec | undefined {
    return this.simulation.generate.tables.find((table) => table.name === name);
  }

  private checkLeave(id: number, reason: string): void {
    this.calls.left.push(id);
    if (!this.isUpToDate || this.isPaced) return;
    if (this.model.view.hide?.includes(id)) assert.equal(reason, 'unseen');
    else if (!this.simulation.world.has(id)) assert.equal(reason, 'despawned');
  }

  private checkEvent(number: number): void {
    assert.ok(this.expectedEvents.has(number), `event ${number} is not for this client, or is late or repeated`);
    for (const [earlier, isCertain] of this.expectedEvents) {
      this.expectedEvents.delete(earlier);
      if (earlier === number) return;
      assert.ok(!isCertain, `event ${number} overtook event ${earlier}`);
    }
  }
}
