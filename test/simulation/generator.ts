// Random but valid inputs for a scene: places, bodies, values, filters and aims.
import type { Aim, NearestAim, RayAim, RegionAim } from '../support/aims.js';
import {
  boundsOf,
  centerOf,
  GEOMETRY_COLUMNS,
  type Geometry,
  geometryAround,
  KINDS,
  type Vector,
} from '../support/bodies.js';
import { type FieldType, isNumeric, randomValue, type Values } from '../support/fields.js';
import { times } from '../support/lists.js';
import type { Entity, Filter, Oracle, TableSpec } from '../support/oracle.js';
import type { Random } from '../support/random.js';
import type { Scene } from './scenes.js';

const FIELD_SETS: Record<string, FieldType>[] = [
  { hp: 'u16' },
  { hp: 'u16', speed: 'f32', label: 'string', awake: 'bool', target: 'entity' },
  { mood: 'i8', hp: 'u16', mass: 'f64', target: 'entity', blob: 'bytes', rival: 'entity' },
  { hp: 'u16', level: 'u8', heat: 'i16', debt: 'i32', gold: 'u32', label: 'string', blob: 'bytes' },
];
const MASKS = [0, 1, 2, 3, 4, 6, 0x100, 1 << 31, 2 ** 31 + 1, 2 ** 32 - 1];
const POSITION_STEPS = [0.01, 0.01, 1 / 64, 1, 1e-4, 1e-9];
const HISTORIES = [0, 4, 4, 9];
const F32_REACH_CELLS = 5.5;
/** A world keeps a plan for each list of columns that it has updated. As in a game, they soon stop being new. */
const COLUMN_LISTS_A_TABLE = 8;

export class Generator {
  readonly tables: TableSpec[];
  private readonly random: Random;
  private readonly scene: Scene;
  private readonly oracle: Oracle;
  private readonly busiestTable: TableSpec;
  private readonly stacks: Vector[];
  private readonly columnLists: string[][][];

  constructor(random: Random, scene: Scene, oracle: Oracle) {
    this.random = random;
    this.scene = scene;
    this.oracle = oracle;
    this.tables = KINDS.map((kind) => {
      const history = random.pick(HISTORIES);
      const plain = random.pick(FIELD_SETS);
      const index = random.subset(
        Object.keys(plain).filter((name) => /^[iues]/.test(plain[name])),
        0.3,
      );
      const unique = random.chance(0.5) ? ['nick'] : [];
      const fields: TableSpec['fields'] = unique.length > 0 ? { ...plain, nick: 'string' } : plain;
      const replicate = this.drawReplicate(fields);
      const positionStep = random.pick(POSITION_STEPS);
      const tolerance = random.chance(0.3) ? positionStep * random.pick([0.1, 5, 300]) : 0;
      const name = `${kind.shape}_${kind.precision}`;
      return { ...kind, name, fields, unique, index, replicate, positionStep, tolerance, history };
    });
    this.busiestTable = random.pick(this.tables);
    this.stacks = times(3, () => this.near(scene.origin, scene.halfSpanCells));
    this.columnLists = this.tables.map((table) => times(COLUMN_LISTS_A_TABLE, () => this.drawColumns(table)));
  }

  private drawReplicate(fields: Record<string, FieldType>): TableSpec['replicate'] {
    const { random } = this;
    const names = random.subset(['category', ...Object.keys(fields)], 0.7);
    if (random.chance(0.25)) return names;
    const rules = names.map((name) => {
      const to = random.pick(['all', 'all', 'group', 'owner'] as const);
      const isStepped = /^[iuf]\d/.test(fields[name] ?? '') && random.chance(0.4);
      return [name, isStepped ? { to, step: random.pick([0.025, 1, 49, 1e-12]) } : to];
    });
    return Object.fromEntries(rules);
  }

  table(): TableSpec {
    return this.random.chance(0.6) ? this.busiestTable : this.random.pick(this.tables);
  }

  /** Undefined in an empty world. */
  entity(): Entity | undefined {
    return this.random.pick([...this.oracle.entities.values()]);
  }

  /** Neighbours or scattered entities: the first empties whole clusters, the second thins them. */
  entities(most: number): Entity[] {
    const k = this.random.integer(0, most);
    if (this.random.chance(0.5)) return this.random.shuffled(this.oracle.entities.values(), k);
    return this.oracle.nearest({ kind: 'nearest', center: this.focus(2), k }).map((id) => this.oracle.get(id));
  }

  length(mostCells: number): number {
    return this.snap(this.random.between(0, mostCells * this.scene.cellSize));
  }

  near(center: Vector, cells: number): Vector {
    return center.map((value) => this.snap(value + this.random.between(-cells, cells) * this.scene.cellSize));
  }

  position(): Vector {
    const { random, scene } = this;
    if (random.chance(scene.stacked ?? 0)) return random.pick(this.stacks);
    const position = this.near(scene.origin, scene.halfSpanCells * (random.chance(0.005) ? 1000 : 1));
    if (!random.chance(0.03)) return position;
    return position.map((value) => this.snap(Math.round(value / scene.cellSize) * scene.cellSize));
  }

  /** No move, a step, a stride into the next cell, or a teleport. */
  destination({ body }: Entity): Vector {
    if (this.random.chance(0.1)) return this.position();
    return this.near(
      centerOf(body),
      Math.min(this.random.pick([0, 0.01, 0.1, 0.1, 1.2]), this.scene.halfSpanCells / 4),
    );
  }

  geometry({ shape, precision }: TableSpec, center = this.position()): Geometry {
    const { random, scene } = this;
    const half = times(3, () => (random.chance(0.15) ? 0 : this.length(scene.bodyCells)));
    if (random.chance(scene.oversized ?? 0)) {
      const cells = precision === 'f32' ? F32_REACH_CELLS : random.pick([1, 8, 100, 10_000]);
      for (const axis of random.pick([[0], [1], [2], [0, 1, 2]])) half[axis] = this.length(cells);
    }
    return geometryAround(shape, center, half);
  }

  category(): number {
    return this.random.chance(0.1) ? this.random.uint32() : this.random.pick(MASKS);
  }

  /** With their types. Only the look-up operations write a unique field. */
  someFields({ fields, unique }: TableSpec): [string, FieldType][] {
    return this.random.subset(Object.entries(fields).filter(([name]) => !unique?.includes(name)));
  }

  /** Some of a table's fields, and perhaps a category. */
  fields(table: TableSpec): Values {
    const values: Values = this.random.chance(0.5) ? { category: this.category() } : {};
    for (const [field, type] of this.someFields(table)) {
      values[field] = randomValue(this.random, type);
    }
    return values;
  }

  row(table: TableSpec): Values {
    return { ...this.geometry(table), ...this.fields(table) };
  }

  /** For `update`. It always has `hp`. */
  columns(table: TableSpec): string[] {
    return this.random.pick(this.columnLists[this.tables.indexOf(table)]);
  }

  filter(): Filter {
    const filter: Filter = this.random.chance(0.3) ? { tables: this.random.subset(this.tables) } : {};
    for (const mask of this.random.subset(['any', 'all', 'none'] as const, 0.15))
      filter[mask] = this.random.pick(MASKS);
    return filter;
  }

  /** A place worth looking at: usually on, or at a corner of, some entity. */
  focus(dimensions = this.random.pick([2, 3])): Vector {
    const body = this.entity()?.body;
    if (!body || this.random.chance(0.3)) return this.position().slice(0, dimensions);
    const { min, max } = boundsOf(body);
    return this.random.pick([min, max, centerOf(body), this.near(centerOf(body), 0.3)]).slice(0, dimensions);
  }

  range(): number {
    const { halfSpanCells, bodyCells } = this.scene;
    return this.length(this.random.pick([0, bodyCells * 3, 1, halfSpanCells / 4, halfSpanCells, halfSpanCells * 2]));
  }

  box(): { min: Vector; max: Vector } {
    const focus = this.focus();
    return { min: focus.map((value) => value - this.range()), max: focus.map((value) => value + this.range()) };
  }

  region(): RegionAim {
    const { random } = this;
    const radius = () => (random.chance(0.04) ? random.pick([-1, 1e15, Infinity]) : this.range());
    switch (random.pick(['box', 'box', 'ball', 'ball', 'circles', 'convex'] as const)) {
      case 'box': {
        const { min, max } = this.box();
        if (random.chance(0.03)) return { kind: 'box', min: max, max: min };
        const open = (edges: Vector, far: number) => edges.map((edge) => (random.chance(0.05) ? far : edge));
        return { kind: 'box', min: open(min, -Infinity), max: open(max, Infinity) };
      }
      case 'ball':
        return { kind: 'ball', center: this.focus(), radius: radius() };
      case 'circles': {
        const centers = times(random.pick([0, 1, 3, 12]), () => this.focus(2));
        const [xs, ys] = [0, 1].map((axis) => centers.map((center) => center[axis]));
        return { kind: 'circles', xs, ys, radius: random.chance(0.5) ? radius() : centers.map(radius) };
      }
      case 'convex': {
        const inside = this.focus(3);
        return { kind: 'convex', planes: times(random.integer(1, 7), () => this.planeAround(inside)) };
      }
    }
  }

  nearest(): NearestAim {
    const k = this.random.pick([0, 1, 1, 2, 10, 100, Infinity]);
    return { kind: 'nearest', center: this.focus(), k, maxDistance: this.sometimesRange() };
  }

  ray(): RayAim {
    const origin = this.focus();
    const towardsEntity = this.focus(origin.length).map((value, axis) => value - origin[axis]);
    const useTarget = this.random.chance(0.4) && towardsEntity.some((value) => value !== 0);
    const direction = useTarget ? towardsEntity : this.direction(origin.length);
    const radius = this.random.chance(0.5) ? undefined : this.length(this.scene.bodyCells * this.random.pick([1, 10]));
    return { kind: 'ray', origin, direction, maxDistance: this.sometimesRange(), radius };
  }

  aim(): Aim {
    const aim = this.random.pick([this.region, this.region, this.region, this.nearest, this.ray]).call(this);
    if (this.random.chance(0.8)) return aim;
    const [nearestId] = 'center' in aim ? this.oracle.nearest({ kind: 'nearest', center: aim.center, k: 1 }) : [];
    return { ...aim, except: nearestId ?? this.entity()?.id };
  }

  private drawColumns({ shape, fields }: TableSpec): string[] {
    const { random } = this;
    const others = Object.keys(fields).filter((field) => field !== 'hp' && isNumeric(fields[field]));
    return ['hp', ...(random.chance(0.8) ? GEOMETRY_COLUMNS[shape] : []), ...random.subset(['category', ...others])];
  }

  private sometimesRange(): number | undefined {
    return this.random.chance(0.5) ? this.range() : undefined;
  }

  /** Never zero; often along an axis or a diagonal. */
  private direction(dimensions: number): Vector {
    const whole = this.scene.tiled || this.random.chance(0.3);
    const direction = times(dimensions, () =>
      whole ? this.random.pick([-2, -1, 0, 0, 0, 1]) : this.random.between(-3, 3),
    );
    return direction.some((value) => value !== 0) ? direction : this.direction(dimensions);
  }

  private planeAround([x, y, z]: Vector): Vector {
    const [nx, ny, nz = 0] = this.direction(this.random.pick([2, 3]));
    return [nx, ny, nz, this.range() - (nx * x + ny * y + nz * z)];
  }

  /** Adding 0 turns -0 into 0. */
  private snap(value: number): number {
    return (this.scene.tiled ? Math.round(value) : value) + 0;
  }
}
