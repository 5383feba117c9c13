// The same market in hinterland and in SQLite: logged-out players with unique names, and items indexed by their owner.
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { openWorld } from 'hinterland/lmdb';
import { idOf } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { OURS } from '../workload/queries.js';
import { CELL_SIZE } from '../workload/settings.js';

/** The buyer pays the item's owner, and becomes its owner. */
export interface Trade {
  readonly item: number;
  readonly buyer: number;
  readonly price: number;
}

export interface Market {
  readonly name: string;
  find(name: string): number | undefined;
  /** Each trade is a transaction. All of them are on disk when it resolves. */
  trade(trades: readonly Trade[]): Promise<void>;
  /** What a trade has left behind, for comparing two markets. */
  describe(trade: Trade): unknown[];
  close(): Promise<void>;
}

const STARTING_GOLD = 1e6;
const PLAYER = { shape: 'circle', fields: { name: 'string', gold: 'u32' }, unique: ['name'] } as const;
const ITEM = { shape: 'none', fields: { owner: 'entity' }, index: ['owner'] } as const;

/** Player n has the id `idOf(n)`, and starts with the item `idOf(size + n)`. */
export const nameOf = (player: number): string => `player ${(Math.imul(player, 0x9e3779b1) >>> 0).toString(36)}`;

/** With a crowd, it fills a new market. */
export async function openOurs(directory: string, memoryBudget: number, crowd?: Crowd): Promise<Market> {
  const world = await openWorld(join(directory, 'world'), { cellSize: CELL_SIZE, memoryBudget });
  const [players, items] = [world.table('player', PLAYER), world.table('item', ITEM)];
  if (crowd !== undefined) {
    const name = Array.from({ length: crowd.size }, (_, player) => nameOf(player));
    const owner = players.spawnMany({ x: crowd.x, y: crowd.y, name, gold: STARTING_GOLD });
    for (const id of owner) world.park(id);
    items.spawnMany({ owner });
  }
  const goldOf = (id: number): number => players.get(id, 'gold') as number;
  const trade = ({ item, buyer, price }: Trade): void => {
    const seller = items.get(item, 'owner') as number;
    items.set(item, 'owner', buyer);
    players.set(seller, 'gold', goldOf(seller) + price);
    players.set(buyer, 'gold', goldOf(buyer) - price);
  };
  return {
    name: OURS,
    find: (name) => players.find('name', name),
    trade(trades) {
      for (const each of trades) world.transaction(() => trade(each));
      return world.checkpoint();
    },
    describe: ({ item, buyer }) => [items.get(item, 'owner'), goldOf(buyer), items.findAll('owner', buyer)],
    close: () => world.close(),
  };
}

function fillSqlite(database: Database.Database, { size, x, y }: Crowd): void {
  database.exec(`
    CREATE TABLE player (id INTEGER PRIMARY KEY, name TEXT, gold INTEGER CHECK (gold >= 0), x REAL, y REAL);
    CREATE TABLE item (id INTEGER PRIMARY KEY, owner INTEGER)`);
  const addPlayer = database.prepare('INSERT INTO player VALUES (?, ?, ?, ?, ?)');
  const addItem = database.prepare('INSERT INTO item VALUES (?, ?)');
  database.transaction(() => {
    for (let n = 0; n < size; n++) {
      addPlayer.run(idOf(n), nameOf(n), STARTING_GOLD, x[n], y[n]);
      addItem.run(idOf(size + n), idOf(n));
    }
  })();
  database.exec('CREATE UNIQUE INDEX by_name ON player (name); CREATE INDEX by_owner ON item (owner)');
}

/** Likewise. Its page cache is as large as the world's budget. */
export async function openSqlite(directory: string, memoryBudget: number, crowd?: Crowd): Promise<Market> {
  const database = new Database(join(directory, 'market.sqlite'));
  for (const setting of ['journal_mode = WAL', 'synchronous = FULL', `cache_size = ${-memoryBudget / 1024}`])
    database.pragma(setting);
  if (crowd !== undefined) fillSqlite(database, crowd);
  const [byName, ownerOf, goldOf, itemsOf] = [
    'SELECT id FROM player WHERE name = ?',
    'SELECT owner FROM item WHERE id = ?',
    'SELECT gold FROM player WHERE id = ?',
    'SELECT id FROM item WHERE owner = ? ORDER BY id',
  ].map((query) => database.prepare<[number | string], number>(query).pluck());
  const give = database.prepare('UPDATE item SET owner = ? WHERE id = ?');
  const pay = database.prepare('UPDATE player SET gold = gold + ? WHERE id = ?');
  const trade = database.transaction(({ item, buyer, price }: Trade) => {
    const seller = ownerOf.get(item);
    give.run(buyer, item);
    pay.run(price, seller);
    pay.run(-price, buyer);
  });
  const tradeAll = database.transaction((trades: readonly Trade[]) => {
    for (const each of trades) trade(each);
  });
  return {
    name: 'better-sqlite3',
    find: (name) => byName.get(name),
    trade: async (trades) => (trades.length === 1 ? trade(trades[0]) : tradeAll(trades)),
    describe: ({ item, buyer }) => [ownerOf.get(item), goldOf.get(buyer), itemsOf.all(buyer)],
    close: async () => void database.close(),
  };
}
