// Kills a real writer again and again, and checks that what reopens is exactly one of its steps.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { openWorld } from 'hinterland/lmdb';
import { open } from 'lmdb';
import { Random } from '../../support/random.js';
import { counterAt, PURSE_ID, planOf } from './plan.js';

/** A kill comes a few milliseconds after one of the writer's reports, so a busy machine gets as far as an idle one. */
const MAX_REPORTS = 20;
const MAX_DELAY_MS = 10;

type Row = { x: number; y: number; radius: number; counter: number; note: string };

export async function runUntilKilled(
  script: string,
  path: string,
  random: Random,
  maxReports: number,
): Promise<string[][]> {
  const writer = fileURLToPath(new URL(script, import.meta.url));
  const child = spawn(process.execPath, [writer, path], { stdio: ['ignore', 'pipe', 'inherit'] });
  // The first report comes before `openWorld`.
  const [reports, delayMs] = [random.integer(1, maxReports), random.integer(0, MAX_DELAY_MS)];
  const lines: string[][] = [];
  createInterface({ input: child.stdout }).on('line', (line) => {
    if (lines.push(line.split(' ')) === reports) setTimeout(() => child.kill('SIGKILL'), delayMs);
  });
  const [, signal] = await once(child, 'close');
  assert.equal(signal, 'SIGKILL', 'the writer ended by itself');
  return lines;
}

function replay(rows: Map<number, Row>, step: number): void {
  const { clears, writes, drift } = planOf(step);
  if (clears) rows.clear();
  for (const { id, row } of writes) {
    if (row) rows.set(id, row);
    else rows.delete(id);
  }
  for (const row of rows.values()) row.x += drift;
}

/** The keys of the records under `kind/`. */
export async function listKeys(path: string, kind: string): Promise<string[]> {
  const root = open({ path: join(path, 'world.mdb'), noSubdir: true, keyEncoding: 'binary' });
  const keys = [...root.getKeys({ start: Buffer.from(`${kind}/`), end: Buffer.from(`${kind}0`) }).map(String)];
  await root.close();
  return keys;
}

/**
 * Returns the last step, how many kills lost a step that had been written but not saved, and how many journals that one
 * kill left were gone after the next.
 */
export async function killRepeatedly(path: string, kills: number, seed: number) {
  const random = new Random(seed);
  const rows = new Map<number, Row>();
  let [step, lastIssued, rolledBack, folds] = [0, 0, 0, 0];
  let journals: string[] = [];
  for (let kill = 1; kill <= kills; kill++) {
    let [saved, written] = [step, step];
    for (const [what, value] of await runUntilKilled('writer.js', path, random, MAX_REPORTS)) {
      if (what === 'saved') saved = Math.max(saved, Number(value));
      if (what !== 'issued') continue;
      assert.ok(Number(value) > lastIssued, `id ${value} was issued after id ${lastIssued}`);
      lastIssued = Number(value);
      written++;
    }
    if (written === 0 && !existsSync(join(path, 'world.mdb'))) continue;

    const world = await openWorld(path, { readOnly: random.chance(0.5) });
    const found = world.meta.get<number>('step') ?? 0;
    assert.ok(found >= saved && found <= written, `kill ${kill} left step ${found}, not ${saved} to ${written}`);
    if (found < written) rolledBack++;
    while (step < found) replay(rows, ++step);
    world.validate();
    const token = world.meta.get<number>('token');
    assert.equal(world.tables[2]?.get(PURSE_ID, 'paid'), world.meta.get('bought'), `kill ${kill} split a trade`);
    const expected = [...rows.keys(), ...(token ? [token, PURSE_ID] : [])].sort((a, b) => a - b);
    assert.deepEqual(world.query().box(-Infinity, -Infinity, Infinity, Infinity).toArray(), expected);
    for (const id of world.query({ tables: world.tables.slice(0, 1) }).box(-Infinity, -Infinity, Infinity, Infinity)) {
      const { counter, ...rest } = rows.get(id) as Row;
      assert.deepEqual(world.tables[0].get(id), { id, category: 1, ...rest, [counterAt(step)]: counter });
    }
    await world.close();
    const earlier = journals;
    journals = await listKeys(path, 'journal');
    folds += earlier.filter((key) => !journals.includes(key)).length;
  }
  return { step, rolledBack, folds };
}
