// Kills a market's writer again and again. Nothing may be lost or doubled, and every look-up must agree with its table.
import assert from 'node:assert/strict';
import { World } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { Random } from '../../support/random.js';
import { listKeys, runUntilKilled } from './kill.js';
import { GOLD_EACH, ITEMS, PLAYERS, playStep, WORLD_OPTIONS } from './market-plan.js';

const MAX_REPORTS = 80;

function checkBooks(world: World): void {
  const [players, items] = world.tables;
  assert.deepEqual([players.size, items.size], [PLAYERS, ITEMS]);
  const owners = [...items].map((id) => ({ id, owner: items.get(id, 'owner') }));
  let gold = 0;
  for (const id of players) {
    gold += players.get(id, 'gold') as number;
    assert.deepEqual(players.findAll('name', players.get(id, 'name') as string), [id]);
    const owned = owners.filter(({ owner }) => owner === id).map((item) => item.id);
    assert.deepEqual(items.findAll('owner', id), owned);
  }
  assert.equal(gold, PLAYERS * GOLD_EACH);
}

/** Returns the last step, and how many kills left a log to replay. */
export async function killMarketRepeatedly(path: string, kills: number, seed: number) {
  const random = new Random(seed);
  const expected = new World(WORLD_OPTIONS);
  let [step, logs] = [0, 0];
  for (let kill = 1; kill <= kills; kill++) {
    const last: Record<string, number> = { played: step, saved: step };
    for (const [what, value] of await runUntilKilled('market-writer.js', path, random, MAX_REPORTS))
      last[what] = Math.max(last[what], Number(value));
    if ((await listKeys(path, 'log')).length > 0) logs++;

    const world = await openWorld(path, { readOnly: random.chance(0.5) });
    const found = world.meta.get<number>('step') ?? 0;
    assert.ok(found >= last.saved && found <= last.played, `kill ${kill} left step ${found}`);
    while (step < found) playStep(expected, ++step);
    world.validate();
    assert.equal(world.hash(), expected.hash(), `kill ${kill} left another world than step ${step}`);
    if (step > 0) checkBooks(world);
    await world.close({ save: random.chance(0.5) });
  }
  return { step, logs };
}
