// Drives a realm through crashes, pauses, partitions, a forgetful broker and moving land, on a fake clock. Then it lets
// the realm come to rest, and compares every shard, ghost and client with a single world.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Replica } from 'hinterland/replica';
import { connectGateway, type Gateway, type Shard } from 'hinterland/shards';
import { vi } from 'vitest';
import { Random } from '../../support/random.js';
import { BORDER, CELL_SIZE, Game, type Issued, type Payment, SPACES } from './game.js';
import { Network, NO_FAULTS } from './network.js';
import { Node, type Surroundings } from './node.js';

export interface Scenario {
  readonly seed: number;
  readonly shards: number;
  readonly ticks: number;
  readonly directory: string;
}

const TICK_MS = 50;
const PLOT = CELL_SIZE * 3;
const SIGHT = 20;
const MAX_SETTLING_TICKS = 1200;

type Running = Node & { game: Game; shard: Shard<Payment> };

class Simulation implements Surroundings {
  readonly random: Random;
  readonly width: number;
  readonly dueCheckpoints: (() => Promise<void>)[] = [];
  readonly counts = { crashes: 0, landMoves: 0, handOffs: 0 };
  private readonly departures = new WeakMap<Shard, number>();
  readonly nodes: Node[];
  gateway!: Gateway;
  private readonly side: number;
  private readonly network: Network;
  private readonly issued: Issued = { all: new Set(), units: [] };
  private readonly replicas = new Map<number, Replica>();
  private readonly errors: unknown[] = [];

  constructor(private readonly scenario: Scenario) {
    this.random = new Random(scenario.seed);
    this.side = Math.ceil(Math.sqrt(scenario.shards));
    this.width = this.side * PLOT;
    this.network = new Network(this.random);
    this.nodes = Array.from({ length: scenario.shards }, (_, at) => {
      const name = `shard ${at}`;
      return new Node(name, join(scenario.directory, String(at)), this.network.transportOf(name), this);
    });
  }

  private get running(): Running[] {
    return this.nodes.filter((node): node is Running => node.shard !== undefined);
  }

  fail(error: unknown): void {
    this.errors.push(error);
  }

  async run(): Promise<void> {
    const { random, network, nodes, side } = this;
    this.gateway = await connectGateway({ realm: 'test', transport: network.transportOf('gateway') });
    await this.settle();
    for (const [at, { shard }] of this.running.entries()) {
      const [x, y] = [(at % side) * PLOT, Math.floor(at / side) * PLOT];
      nodes[at].run(() => shard.claim({ minX: x, minY: y, maxX: x + PLOT, maxY: y + PLOT }));
    }
    await this.settle();
    network.faults = { drop: random.pick([0, 0.03, 0.15]), repeat: 0.05, delay: random.pick([0, 0.05, 0.3]) };
    for (let tick = 0; tick < this.scenario.ticks; tick++) {
      for (const node of random.shuffled(nodes, 3)) await this.disturb(node);
      // Entities spawn and pay anywhere, so a large realm has no more of them than one of six shards.
      const share = Math.min(6 / nodes.length, 1);
      await this.tick((node) => this.play(node, Number(random.chance(share * (tick < 12 ? 1 : 0.05)))));
    }
    network.faults = NO_FAULTS;
    network.cutOff.clear();
    await this.settle();
    this.compare();
  }

  private play({ game, shard }: Running, spawns: number): void {
    const { random, replicas } = this;
    game.play(shard, random, this.issued, spawns);
    const [follow] = game.units;
    if (follow === undefined || replicas.has(follow) || !random.chance(0.05)) return;
    const replica = new Replica();
    replicas.set(follow, replica);
    shard.observe(String(follow), { follow, radius: SIGHT, tables: [game.units] });
    this.gateway.attach(String(follow), (packet) => {
      try {
        replica.apply(packet);
      } catch (error) {
        this.fail(error);
      }
    });
  }

  /** A shard takes its count along when it crashes or leaves, so this runs in every tick. */
  private countHandOffs(shard: Shard): void {
    const { departures } = shard.stats();
    this.counts.handOffs += departures - (this.departures.get(shard) ?? 0);
    this.departures.set(shard, departures);
  }

  private async disturb(node: Node): Promise<void> {
    const { random, network, width } = this;
    const { shard, name } = node;
    if (shard !== undefined) this.countHandOffs(shard);
    if (random.chance(0.004)) network.loseData();
    if (random.chance(0.008)) network.cutOff.add(random.pick([name, name, 'gateway']));
    for (const other of network.cutOff) if (random.chance(0.015)) network.cutOff.delete(other);
    if (random.chance(0.008)) node.pausedFor = random.integer(2, 60);
    if (random.chance(0.015)) {
      this.counts.crashes++;
      await node.crash();
    } else if (shard === undefined) {
      if (random.chance(0.3)) await node.start();
    } else if (random.chance(0.05)) node.game?.world.checkpoint().catch(() => {});
    else if (node.busy === 0 && random.chance(0.04)) {
      const [x, y] = [random.between(0, width), random.between(0, width)];
      const box = { minX: x, minY: random.pick([y, y, -Infinity]), maxX: x + random.between(1, PLOT), maxY: y + PLOT };
      const claim = () => shard.claim(box, { space: random.pick(SPACES) });
      const retire = () => shard.drain().then(() => node.shard === shard && node.leave());
      this.counts.landMoves++;
      node.run(random.pick([claim, claim, claim, retire, () => shard.rebalance(), () => node.leave()]));
    }
  }

  private async tick(play?: (node: Running) => void): Promise<void> {
    for (const node of this.random.shuffled(this.running)) {
      if (play !== undefined && node.pausedFor-- > 0) continue;
      play?.(node);
      node.game.world.tick();
    }
    for (let part = 0; part < 3; part++) {
      await vi.advanceTimersByTimeAsync(TICK_MS / 3);
      for (const checkpoint of this.dueCheckpoints.splice(0)) await checkpoint();
    }
    if (this.errors.length > 0) throw this.errors[0];
    if (play !== undefined) this.findOwners();
  }

  /** Throws if an entity has two. */
  private findOwners(): Map<number, Running> {
    const owners = new Map<number, Running>();
    for (const node of this.running) {
      for (const id of [...node.game.units, ...node.game.crates]) {
        assert.ok(!owners.has(id), `${id} is owned by ${node.name} and by ${owners.get(id)?.name}`);
        owners.set(id, node);
      }
    }
    return owners;
  }

  /** Starts every shard, and ticks until nothing has been under way for longer than any timeout. */
  private async settle(): Promise<void> {
    const needed = this.issued.all.size === 0 ? 1 : 50;
    const isAtRest = ({ shard, busy }: Node) =>
      busy === 0 && shard?.stats().backlog === 0 && shard.stats().messages === 0;
    for (let tick = 0, quiet = 0; quiet < needed; tick++) {
      const waiting = this.nodes.filter((node) => !isAtRest(node));
      const describe = ({ name, busy, shard }: Node) => JSON.stringify({ name, busy, ...shard?.stats() });
      if (tick === MAX_SETTLING_TICKS)
        assert.fail(`the realm does not come to rest: ${waiting.map(describe).join('\n')}`);
      quiet = waiting.length === 0 ? quiet + 1 : 0;
      for (const node of waiting) await node.start();
      await this.tick();
    }
  }

  private compare(): void {
    const { running } = this;
    const oracle = Game.replay(
      running.flatMap(({ game }) => game.diary()),
      this.width,
    );
    const owners = this.findOwners();
    const valuesOf = ({ world }: Game, id: number) => ({
      ...world.tableOf(id)?.get(id),
      heard: 0,
      space: world.spaceOf(id)?.name,
    });
    assert.deepEqual(new Set(owners.keys()), new Set([...oracle.units, ...oracle.crates]));
    for (const { game, shard } of running) {
      game.world.validate();
      for (const name of SPACES) {
        const everything = (of: Game) =>
          of.world
            .query({ space: of.world.space(name) })
            .box(-1e9, -1e9, 1e9, 1e9)
            .toArray();
        const near = (reach: number, match?: 'center') =>
          shard
            .plots(name)
            .filter(({ owner }) => owner === shard.name)
            .flatMap(({ minX, minY, maxX, maxY }) =>
              oracle.world
                .query({ space: oracle.world.space(name), match })
                .box(minX - reach, minY - reach, maxX + reach, maxY + reach)
                .toArray(),
            );
        assert.deepEqual(shard.plots(name), running[0].shard.plots(name));
        for (const id of near(BORDER, 'center')) assert.ok(game.world.has(id), `${shard.name} does not see ${id}`);
        const [allowed, onLand] = [new Set(near(BORDER * 1.125)), new Set(near(0, 'center'))];
        for (const id of everything(game)) {
          assert.deepEqual(valuesOf(game, id), valuesOf(oracle, id));
          assert.ok(allowed.has(id), `${shard.name} keeps the far entity ${id}`);
          assert.equal(shard.owns(id), onLand.has(id));
        }
      }
    }
    for (const [follow, replica] of this.replicas) {
      // A crash may have taken the observer back.
      if (owners.get(follow)?.shard.observer(String(follow)) === undefined) continue;
      const seen = oracle.world
        .observe({ follow, radius: SIGHT, tables: [oracle.units] })
        .poll()
        .entered.sort((a, b) => a - b);
      assert.deepEqual(replica.ids(), seen);
      for (const id of seen) assert.equal(replica.get(id)?.gold, oracle.units.get(id, 'gold'));
    }
    oracle.world.dispose();
  }
}

/** Returns how much happened. */
export async function simulate(scenario: Scenario) {
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance', 'Date'],
    now: 1e12,
  });
  const simulation = new Simulation(scenario);
  try {
    await simulation.run();
    return simulation.counts;
  } finally {
    await simulation.gateway?.close();
    for (const node of simulation.nodes) await node.crash();
    vi.useRealTimers();
  }
}
