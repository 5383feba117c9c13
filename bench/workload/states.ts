import { rmSync } from 'node:fs';
import { type Schema, World } from 'hinterland';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { type AnyTable, type Columns, loadAged } from './aging.js';
import type { Crowd } from './crowd.js';
import { makeTemporaryDirectory } from './saved-worlds.js';
import { BOX, boundsOf, WALKER, type WalkerWorld, walkerColumns } from './worlds.js';

export const STATES = ['fresh', 'aged', 'persistent', 'aged-persistent'] as const;
export type State = (typeof STATES)[number];

/** Makes worlds in one state. In every state a world holds exactly the crowd, with ids in the crowd's order. */
export class Loader {
  readonly isAged: boolean;
  private readonly isPersistent: boolean;
  private readonly opened: { world: PersistentWorld; directory: string }[] = [];

  constructor(state: State) {
    this.isAged = state.includes('aged');
    this.isPersistent = state.includes('persistent');
  }

  async walkers(crowd: Crowd): Promise<WalkerWorld> {
    const world = await this.load('walker', WALKER, walkerColumns(crowd), crowd);
    return { world, walkers: world.table('walker', WALKER) };
  }

  boxes(crowd: Crowd): Promise<World> {
    const { minX, minY, maxX, maxY } = boundsOf(crowd);
    return this.load('box', BOX, { minX, minY, maxX, maxY }, crowd);
  }

  boxes3(crowd: Crowd): Promise<World> {
    return this.load('box3', { shape: 'box3' }, boundsOf(crowd), crowd);
  }

  async close(): Promise<void> {
    for (const { world, directory } of this.opened.splice(0)) {
      await world.close({ save: false });
      rmSync(directory, { recursive: true });
    }
  }

  private async open(): Promise<PersistentWorld> {
    const directory = makeTemporaryDirectory();
    // With automatic checkpoints, one world could be writing to disk while another is timed.
    const world = await openWorld(directory, { checkpointInterval: Infinity });
    this.opened.push({ world, directory });
    return world;
  }

  private async load(name: string, schema: Schema, columns: Columns, crowd: Crowd): Promise<World> {
    const persistent = this.isPersistent ? await this.open() : undefined;
    const world = persistent ?? new World();
    const table = world.table(name, schema);
    if (this.isAged) loadAged(world, table, columns, crowd);
    else (table as unknown as AnyTable).spawnMany(columns);
    await persistent?.checkpoint();
    return world;
  }
}
