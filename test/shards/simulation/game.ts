// A game whose outcome can be checked after any crash. Each shard writes what it does to a diary in its own `meta`, so
// a crash takes the entry back with the deed. Replaying the diaries in one plain world must give the same entities.

import assert from 'node:assert/strict';
import { World } from 'hinterland';
import type { Shard, ShardOptions } from 'hinterland/shards';
import type { Random } from '../../support/random.js';

export const CELL_SIZE = 32;
export const BORDER = 24;
export const SPACES = ['main', 'cave'];
const UNIT = {
  shape: 'circle',
  fields: { gold: 'i32', steps: 'u32', seed: 'f64', paint: 'u32', name: 'string', heard: 'string' },
  replicate: ['gold'],
} as const;
const CRATE = { shape: 'box3', precision: 'f32', fields: { contents: 'bytes' } } as const;

export interface Payment {
  readonly from: string;
  readonly serial: number;
  readonly amount: number;
}

/** Every id that any shard has issued, whether or not a crash took it back. */
export interface Issued {
  readonly all: Set<number>;
  readonly units: number[];
}

type Entry =
  | ['spawn', id: number, seed: number]
  | ['crate', id: number, x: number, y: number]
  | ['step' | 'kill', id: number]
  | ['debit' | 'credit' | 'refund' | 'paint', id: number, amount: number];

/** Where a unit is after some steps: mostly a walk along a curve, with a trip to the cave now and then. */
function placeOf(seed: number, steps: number, width: number) {
  const angle = seed * 1000 + (steps * 12) / width;
  const inCave = seed < 0.25 && Math.floor(steps / 15) % 3 === 2;
  const wave = (phase: number) => ((Math.sin(phase) + 1) / 2) * width;
  return { space: inCave ? 'cave' : 'main', x: wave(angle), y: wave(angle * (0.5 + seed) + seed * 77) };
}

export class Game {
  readonly units;
  readonly crates;
  private entries: Entry[] = [];

  constructor(
    readonly world: World,
    readonly name: string,
    private readonly width: number,
  ) {
    this.units = world.table('unit', UNIT);
    this.crates = world.table('crate', CRATE);
    for (const space of SPACES) world.space(space);
  }

  get callbacks(): Pick<ShardOptions<Payment>, 'onMessage' | 'onUndeliverable'> {
    return {
      onMessage: (id, { from, serial, amount }) => {
        const heard = JSON.parse(this.units.get(id, 'heard') || '{}');
        assert.equal(serial, (heard[from] ?? 0) + 1, `payment ${serial} from ${from} to ${id} is out of turn`);
        this.units.set(id, 'heard', JSON.stringify({ ...heard, [from]: serial }));
        this.do(['credit', id, amount]);
        this.saveDiary();
      },
      onUndeliverable: (id, { amount }) => {
        this.do(['refund', id, amount]);
        this.saveDiary();
      },
    };
  }

  /** Plays one tick's moves. */
  play(shard: Shard<Payment>, random: Random, issued: Issued, spawns: number): void {
    const { world, units } = this;
    for (let count = 0; count < spawns; count++) {
      const seed = random.fraction();
      const [x, y] = [random.between(0, this.width), random.between(0, this.width)];
      const id = random.chance(0.8) ? this.spawnUnit(seed) : this.spawnCrate(x, y);
      this.entries.push(units.get(id) ? ['spawn', id, seed] : ['crate', id, x, y]);
      assert.ok(!issued.all.has(id), `id ${id} was issued twice`);
      issued.all.add(id);
      if (units.get(id)) issued.units.push(id);
    }
    for (const id of units) {
      if (random.chance(0.7)) this.do(['step', id]);
      if (random.chance(0.03)) this.pay(shard, id, random.pick(issued.units), random.integer(1, 9), random.chance(0.2));
      if (random.chance(0.002)) this.do(['kill', id]);
    }
    const near = world
      .query({ tables: [units] })
      .box(0, 0, this.width, this.width)
      .toArray();
    // Only one shard paints each unit, so the last colour is the highest.
    for (const id of near.filter((other) => this.isPainterOf(other) && random.chance(0.2))) {
      const paint = this.count('paint');
      world.commands.set(id, 'paint', paint);
      this.entries.push(['paint', id, paint]);
    }
    this.saveDiary();
  }

  diary(): Entry[] {
    return this.world.meta.entries<Entry[]>('diary/').flatMap(([, entries]) => entries);
  }

  /** The single world that these diaries describe. It also checks that every payment arrived or came back. */
  static replay(diaries: Entry[], width: number): Game {
    const game = new Game(new World({ cellSize: CELL_SIZE }), 'oracle', width);
    const phaseOf = ([op]: Entry) => (op === 'spawn' || op === 'crate' ? 0 : op === 'kill' ? 2 : 1);
    for (const entry of diaries.toSorted((a, b) => phaseOf(a) - phaseOf(b))) game.do(entry);
    const total = (op: string) => diaries.reduce((sum, entry) => sum + (entry[0] === op ? (entry[2] as number) : 0), 0);
    assert.equal(total('credit') + total('refund'), total('debit'), 'gold was made or lost');
    for (const [op, id] of diaries)
      if (op === 'refund') assert.ok(!game.units.get(id), `${id} is alive, yet was not paid`);
    return game;
  }

  private isPainterOf(id: number): boolean {
    return this.name === `shard ${Math.floor((this.units.get(id, 'seed') as number) * 1000) % 2}`;
  }

  private pay(shard: Shard<Payment>, from: number, to: number, amount: number, isRegretted: boolean): void {
    const { entries } = this;
    const { length } = entries;
    try {
      this.world.transaction(() => {
        this.do(['debit', from, amount]);
        shard.send(to, { from: this.name, serial: this.count(`to ${to}`), amount });
        if (isRegretted) throw entries;
      });
    } catch (thrown) {
      if (thrown !== entries) throw thrown;
      entries.length = length;
    }
  }

  private count(key: string): number {
    const count = (this.world.meta.get<number>(key) ?? 0) + 1;
    this.world.meta.set(key, count);
    return count;
  }

  private saveDiary(): void {
    if (this.entries.length > 0) this.world.meta.set(`diary/${this.count('pages')}`, this.entries.splice(0));
  }

  private spawnUnit(seed: number, id?: number): number {
    const { x, y } = placeOf(seed, 0, this.width);
    return this.units.spawn({ id, x, y, radius: seed * 3, seed, gold: 100, name: `unit ${seed}` });
  }

  private spawnCrate(x: number, y: number, id?: number): number {
    const contents = Uint8Array.of(x, y);
    return this.crates.spawn({ id, minX: x, minY: y, minZ: 0, maxX: x + 5, maxY: y + 3, maxZ: 1, contents });
  }

  private do(entry: Entry): void {
    const { world, units } = this;
    const [op, id] = entry;
    this.entries.push(entry);
    if (op === 'spawn') this.spawnUnit(entry[2], id);
    else if (op === 'crate') this.spawnCrate(entry[2], entry[3], id);
    else if (op === 'kill') assert.ok(world.despawn(id), `${id} died twice`);
    // A shard may paint the ghost of a unit whose spawn a crash then takes back.
    else if (op === 'refund' || (op === 'paint' && !world.has(id))) return;
    else {
      const { seed, steps, gold, paint } = units.get(id) ?? assert.fail(`${id} acts, yet was never spawned`);
      if (op === 'debit' || op === 'credit') units.set(id, 'gold', gold + (op === 'debit' ? -entry[2] : entry[2]));
      else if (op === 'paint') units.set(id, 'paint', Math.max(paint, entry[2]));
      else {
        const { space, x, y } = placeOf(seed, steps + 1, this.width);
        units.set(id, 'steps', steps + 1);
        if (space === world.spaceOf(id)?.name) world.move(id, x, y);
        else world.teleport(id, { space: world.space(space), x, y });
      }
    }
  }
}
