import { World } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { type Connection, joinRealm, memoryTransport, type ShardOptions, type Transport } from 'hinterland/shards';
import { expect, onTestFinished, vi } from 'vitest';
import { open, temporaryDirectory } from '../persistence/support.js';

export const UNIT = {
  shape: 'circle',
  fields: { hp: 'u16', name: 'string', vx: 'f32' },
  unique: ['name'],
  replicate: ['hp'],
  history: 8,
} as const;
export const EAST = { minX: 0, minY: -Infinity, maxX: Infinity, maxY: Infinity };

export const pause = (ms = 2) => new Promise((resolve) => setTimeout(resolve, ms));

/** Puts the shards' clock forward for the rest of the test. */
export function skipTime(ms: number): void {
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + ms);
  onTestFinished(() => clock.mockRestore());
}

/** Shards in this process, which tick together. */
export class TestRealm {
  readonly worlds: World[] = [];

  constructor(
    readonly where: Pick<ShardOptions, 'transport' | 'servers' | 'nats'> = { transport: memoryTransport() },
  ) {}

  async join(
    name: string,
    options: Partial<ShardOptions<unknown>> = {},
    world: World | PersistentWorld = new World({ cellSize: 64 }),
  ) {
    const units = world.table('unit', UNIT);
    const items = world.table('item', { shape: 'none', fields: { worth: 'u32' } });
    const shard = await joinRealm<unknown>(world, { realm: 'test', name, border: 40, ...this.where, ...options });
    if (!this.worlds.includes(world)) this.worlds.push(world);
    onTestFinished(() => shard.leave().catch(() => {}));
    return { world, units, items, shard };
  }

  /** West of x = 0, and east of it. */
  async pair(options: Partial<ShardOptions<unknown>> = {}, worlds: (World | PersistentWorld)[] = []) {
    const west = await this.join('west', options, worlds[0]);
    const east = await this.join('east', options, worlds[1]);
    await east.shard.claim(EAST);
    return { west, east };
  }

  stopTicking(world: World): void {
    this.worlds.splice(this.worlds.indexOf(world), 1);
  }

  async tick(count = 1): Promise<void> {
    for (let tick = 0; tick < count; tick++) {
      for (const world of this.worlds) world.tick();
      await pause();
    }
  }

  /** Ticks until some work has ended. */
  async during(work: Promise<void>): Promise<void> {
    let isDone = false;
    await Promise.all([work.finally(() => (isDone = true)), this.until(() => isDone)]);
  }

  async until(isDone: () => unknown): Promise<void> {
    for (const deadline = Date.now() + 30_000; !isDone(); await this.tick()) {
      if (Date.now() > deadline) throw new Error(`never: ${isDone}`);
    }
  }
}

export const withCode = (code: string) => ({ code });
export const refuses = (joining: Promise<unknown>, code: string) =>
  expect(joining).rejects.toMatchObject(withCode(code));
export const saved = (path = temporaryDirectory()) => open(path, { cellSize: 64 });

/** A way to the same broker on which everything that is sent can be lost. */
export function cuttable(transport: Transport) {
  const line = {
    isCut: false,
    async connect(realm: string): Promise<Connection> {
      const connection = await transport.connect(realm);
      return { ...connection, publish: (...sent) => void (line.isCut || connection.publish(...sent)) };
    },
  };
  return line;
}
