// Finding players by name, and durable trades, among a million who are logged out.
import assert from 'node:assert/strict';
import type { Timing } from '../harness/race.js';
import { formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import { idOf, type Tally } from '../harness/tally.js';
import { type Market, nameOf, openOurs, openSqlite, type Trade } from '../peers/markets.js';
import { Random } from '../workload/random.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';

type Opener = () => Promise<Market>;

/** The first budget holds the whole market. The second is the default, and holds SQLite's file but not all of the world. */
const SETTINGS = [
  { budget: 2 ** 30, commitsByBatch: { 1: 2000, 100: 1000, 1000: 150 } },
  { budget: 2 ** 28, commitsByBatch: { 100: 50 } },
];
const FINDS = 20_000;
/** Reaches every page of either side. */
const READ_STRIDE = 40;

async function raceFinds(bench: Bench, markets: readonly Market[], variant: string): Promise<void> {
  const random = new Random(1);
  const names = Array.from({ length: FINDS }, () => nameOf(random.below(bench.size)));
  const sides = markets.map(({ name, find }) => ({
    name,
    run(tally?: Tally): number {
      let sum = 0;
      for (let at = 0; at < FINDS; at++) {
        const id = find(names[at]) as number;
        tally?.add(at, id);
        sum += id;
      }
      return sum;
    },
  }));
  const [ours, theirs] = await bench.race(sides, FINDS);
  bench.compare('find', ours, theirs, variant);
}

/** A server that has run for a while has read as much as its memory holds. */
function readAround(market: Market, size: number): void {
  for (let n = 0; n < size; n += READ_STRIDE) market.describe({ item: idOf(size + n), buyer: idOf(n), price: 0 });
}

/** It times `close` too, so that the work which a market puts off is counted. */
async function timeTrades(market: Market, batches: readonly Trade[][]): Promise<Timing & { outcome: unknown }> {
  const startMs = performance.now();
  for (const trades of batches) await market.trade(trades);
  const outcome = batches[0].map(market.describe);
  await market.close();
  return { name: market.name, ns: ((performance.now() - startMs) * 1e6) / batches.flat().length, outcome };
}

async function raceTrades(bench: Bench, openers: readonly Opener[], batch: number, commits: number): Promise<Timing[]> {
  const { size } = bench;
  const random = new Random(batch + commits);
  const drawTrade = (): Trade => ({
    item: idOf(size + random.below(size)),
    buyer: idOf(random.below(size)),
    price: 1 + random.below(100),
  });
  const batches = Array.from({ length: commits }, () => Array.from({ length: batch }, drawTrade));
  const results: Awaited<ReturnType<typeof timeTrades>>[] = [];
  for (const open of openers) {
    const market = await open();
    readAround(market, size);
    results.push(await timeTrades(market, batches));
  }
  assert.deepEqual(results[0].outcome, results[1].outcome);
  return results;
}

export const suite: Suite = {
  fixedSize: 1e6,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      const sides = [openOurs, openSqlite];
      for (const open of sides) await (await open(directory, SETTINGS[0].budget, bench.crowd())).close();
      for (const { budget, commitsByBatch } of SETTINGS) {
        const openers = sides.map((open) => () => open(directory, budget));
        const memory = formatValue(budget, 'bytes');
        const markets = await Promise.all(openers.map((open) => open()));
        await raceFinds(bench, markets, memory);
        for (const market of markets) await market.close();
        for (const [batch, commits] of Object.entries(commitsByBatch)) {
          const [ours, theirs] = await raceTrades(bench, openers, Number(batch), commits);
          bench.compare('trades', ours, theirs, `${batch} a commit, ${memory}`);
        }
      }
    }),
};
