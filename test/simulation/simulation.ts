// A world and its oracle, side by side. Operations write to both and compare them.
// Tables are named by their specs, so an operation may swap the world for another with `attach`.
import assert from 'node:assert/strict';
import type { Cursor, Schema, Space, Table, World } from 'hinterland';
import { ITEM } from '../database/support.js';
import { GEOMETRY_COLUMNS } from '../support/bodies.js';
import { isSameValue, type Values } from '../support/fields.js';
import { type Filter, Oracle, type TableSpec } from '../support/oracle.js';
import { Past } from '../support/past.js';
import { Random } from '../support/random.js';
import { Generator } from './generator.js';
import type { Scene } from './scenes.js';

export interface Operation {
  name: string;
  /** How often it is drawn, relative to the others. */
  weight: number;
  run(simulation: Simulation): void | Promise<void>;
}

/** A queued command: `values` spawns or sets, `center` moves, and neither despawns. */
export interface Command {
  id: number;
  spawnIn?: TableSpec;
  values?: Values;
  center?: readonly number[];
  /** Where it spawns. */
  space?: string;
  /** Makes a move a teleport. */
  jump?: { space: string | undefined };
}

export class Simulation {
  readonly oracle = new Oracle();
  readonly random: Random;
  readonly scene: Scene;
  readonly generate: Generator;
  world!: World;
  items!: Table<typeof ITEM>;
  queued: Command[] = [];
  deadIds: number[] = [];
  highestId = 0;
  /** Entities spawned, written or despawned so far. One operation may write none, or thousands. */
  entityWrites = 0;
  /** Whether two walks of one aim, with only reads between them, must agree on the order. */
  hasStableWalkOrder = true;
  /** The past tick that new cursors look at, if any. */
  moment: number | undefined = undefined;
  /** The inputs of the current step, printed if it fails. */
  notes: unknown[] = [];
  /** In a swarm run: each operation's weight, by name, in place of its own. */
  swarmWeights: ReadonlyMap<string, number> | undefined = undefined;
  private readonly handles = new Map<TableSpec, Table<Schema>>();
  private kept = new Map<unknown, unknown>();

  constructor(seed: number, scene: Scene, world: World) {
    this.random = new Random(seed);
    this.scene = scene;
    this.generate = new Generator(this.random, scene, this.oracle);
    this.attach(world);
  }

  /** Carries on in `world`, which must hold what the oracle holds. Cursors and observers are forgotten. */
  attach(world: World): void {
    this.world = world;
    this.kept = new Map();
    this.oracle.past = new Past();
    for (const spec of this.generate.tables) {
      const { name, ...schema } = spec;
      this.handles.set(spec, world.tables.find((table) => table.name === name) ?? world.table<Schema>(name, schema));
    }
    this.items = world.table('item', ITEM);
  }

  /** State that lasts between steps, until the next `attach`. The function that makes it is also its key. */
  keep<T>(create: (simulation: Simulation) => T): T {
    if (!this.kept.has(create)) this.kept.set(create, create(this));
    return this.kept.get(create) as T;
  }

  draw<T extends { name: string; weight: number }>(operations: readonly T[]): T {
    const { swarmWeights, random } = this;
    if (swarmWeights === undefined) return random.weighted(operations);
    const weighed = operations.map((operation) => ({ operation, weight: swarmWeights.get(operation.name) ?? 1 }));
    return random.weighted(weighed).operation;
  }

  note<T>(input: T): T {
    this.notes.push(input);
    return input;
  }

  table(spec: TableSpec): Table<Schema> {
    return this.handles.get(spec) as Table<Schema>;
  }

  /** The same options with real tables in place of their specs. */
  resolve<F extends Filter>({ tables, ...rest }: F): Omit<F, 'tables'> & { tables?: Table<Schema>[] } {
    return tables ? { ...rest, tables: tables.map((table) => this.table(table)) } : rest;
  }

  /** The space in which queries look and entities are spawned. */
  get space(): Space {
    return this.world.space(this.oracle.space);
  }

  query(filter: Filter & { order?: 'id' } = {}): Cursor {
    return this.world.query({ ...this.resolve(filter), space: this.space }).at(this.moment);
  }

  recordIssuedId(id: number): void {
    if (!(Number.isInteger(id) && id > this.highestId)) assert.fail(`id ${id} was issued after id ${this.highestId}`);
    this.highestId = id;
  }

  recordSpawn(table: TableSpec, id: number, values: Values, space?: string): void {
    this.entityWrites++;
    this.oracle.spawn(table, id, this.asStored(table, id, values), space);
    this.checkEntity(id);
  }

  recordSet(id: number, values: Values): void {
    this.entityWrites++;
    this.oracle.set(id, this.asStored(this.oracle.get(id).table, id, values));
    this.checkEntity(id);
  }

  recordDespawn(id: number): void {
    if (!this.oracle.entities.delete(id)) return;
    this.entityWrites++;
    this.deadIds.push(id);
  }

  checkEntity(id: number): void {
    const { table, values } = this.oracle.get(id);
    const actual: Values = this.table(table).get(id) ?? {};
    let count = 1;
    let isSame = actual.id === id;
    for (const name in values) {
      isSame &&= isSameValue(actual[name], values[name]);
      count++;
    }
    if (!isSame || Object.keys(actual).length !== count) assert.deepEqual(actual, { id, ...values });
  }

  /** An f32 table may round geometry, within the promised bound; the oracle takes the value read back. */
  asStored(table: TableSpec, id: number, values: Values): Values {
    if (table.precision === 'f64') return values;
    let stored = values;
    const handle = this.table(table);
    for (const column of GEOMETRY_COLUMNS[table.shape]) {
      const written = values[column] as number | undefined;
      if (written === undefined) continue;
      const actual = handle.get(id, column) as number;
      if (Object.is(actual, written)) continue;
      const isNear = Math.abs(actual - written) <= this.scene.cellSize * 2 ** -21;
      if (!isNear) assert.fail(`${column} of ${id} is ${actual}, written as ${written}`);
      if (stored === values) stored = { ...values };
      stored[column] = actual;
    }
    return stored;
  }
}
