// The oracle's history: a whole copy of the entities for each recent tick.
import { bodyOf, GEOMETRY_COLUMNS } from './bodies.js';
import type { Entity, TableSpec } from './oracle.js';
import type { Random } from './random.js';

type Entities = ReadonlyMap<number, Entity>;

const KEPT_TICKS = 12;

/** Immutable, so that a reference to it is a snapshot. */
export class Past {
  private readonly byTick: ReadonlyMap<number, Entities>;

  constructor(byTick: ReadonlyMap<number, Entities> = new Map()) {
    this.byTick = byTick;
  }

  with(tick: number, entities: Entities): Past {
    const kept = [...this.byTick].filter(([earlier]) => earlier > tick - KEPT_TICKS);
    return new Past(new Map([...kept, [tick, new Map(entities)]]));
  }

  /** A whole or fractional tick that all of the tables' histories reach, if there is one. */
  pickMoment(random: Random, ticks: number, tables: TableSpec[]): number | undefined {
    if (!tables.some((table) => table.history)) return undefined;
    const history = Math.min(KEPT_TICKS - 1, ...tables.map((table) => table.history || Infinity));
    const moment = ticks - (random.chance(0.5) ? random.integer(0, history) : random.between(0, history));
    return this.byTick.has(Math.floor(moment)) && this.byTick.has(Math.ceil(moment)) ? moment : undefined;
  }

  /** What a cursor at that moment sees. Only `body` and `space` are from the past; `values` stay as they are. */
  rewind(present: Entities, moment: number): Map<number, Entity> {
    const [earlier, later] = [Math.floor(moment), Math.ceil(moment)].map((tick) => this.byTick.get(tick) as Entities);
    const seen = new Map<number, Entity>();
    for (const entity of present.values()) {
      const { id, table } = entity;
      const [from, to] = [earlier.get(id), later.get(id)];
      if (!table.history) seen.set(id, entity);
      else if (from?.bornAt === entity.bornAt && to !== undefined) {
        const progress = from.jumpedAt === to.jumpedAt ? moment - Math.floor(moment) : 0;
        const geometry = GEOMETRY_COLUMNS[table.shape].map((name) => {
          const [before, after] = [from.values[name], to.values[name]] as number[];
          return [name, before + (after - before) * progress];
        });
        seen.set(id, { ...entity, space: from.space, body: bodyOf(table.shape, Object.fromEntries(geometry)) });
      }
    }
    return seen;
  }
}
