// The oracle's history: a whole copy of the entities for each recent tick.
import { type Body, bodyBetween } from './bodies.js';
import type { Entity, TableSpec } from './oracle.js';
import type { Random } from './random.js';

type Entities = ReadonlyMap<number, Entity>;

const KEPT_TICKS = 12;

/** The entities at the end of one tick. Few ticks are ever looked at, and a list is far quicker to make than a Map. */
class Frame {
  private readonly list: readonly Entity[];
  private byId: Map<number, Entity> | undefined = undefined;

  constructor(entities: Entities) {
    this.list = [...entities.values()];
  }

  get(id: number): Entity | undefined {
    if (this.byId === undefined) {
      this.byId = new Map();
      for (const entity of this.list) this.byId.set(entity.id, entity);
    }
    return this.byId.get(id);
  }
}

function placed(entity: Entity, body: Body, space: string): Entity {
  if (body === entity.body && space === entity.space) return entity;
  const { id, table, values, category, bornAt, placedAt, jumpedAt } = entity;
  return { id, table, values, category, body, bornAt, placedAt, space, jumpedAt };
}

/** Immutable, so that a reference to it is a snapshot. */
export class Past {
  private readonly byTick: ReadonlyMap<number, Frame>;

  constructor(byTick: ReadonlyMap<number, Frame> = new Map()) {
    this.byTick = byTick;
  }

  with(tick: number, entities: Entities): Past {
    const kept = [...this.byTick].filter(([earlier]) => earlier > tick - KEPT_TICKS);
    return new Past(new Map([...kept, [tick, new Frame(entities)]]));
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
    const [earlier, later] = [Math.floor(moment), Math.ceil(moment)].map((tick) => this.byTick.get(tick) as Frame);
    const seen = new Map<number, Entity>();
    for (const entity of present.values()) {
      const { id, table } = entity;
      if (!table.history) {
        seen.set(id, entity);
        continue;
      }
      const from = earlier.get(id);
      const to = later.get(id);
      if (from?.bornAt !== entity.bornAt || to === undefined) continue;
      const progress = from.jumpedAt === to.jumpedAt ? moment - Math.floor(moment) : 0;
      seen.set(id, placed(entity, bodyBetween(from.body, to.body, progress), from.space));
    }
    return seen;
  }
}
