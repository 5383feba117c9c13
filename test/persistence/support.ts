import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HinterlandError, type World } from 'hinterland';
import { type OpenOptions, openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { expect, onTestFinished } from 'vitest';
import { CELL_SIZE, EVERYWHERE } from '../support/fixture.js';

export const UNIT = { shape: 'circle', fields: { hp: 'u16', name: 'string' } } as const;
/** Regions are four cells wide, so entities this far apart never share one. */
export const FAR = CELL_SIZE * 8;

/** The dot is there because lmdb would take such a directory for a file. */
export function temporaryDirectory(): string {
  const parent = mkdtempSync(join(tmpdir(), 'hinterland-'));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  return join(parent, 'my.world');
}

/** A world that evicts all that it can and is saved only when told, and that the end of the test closes. */
export async function open(path: string, options: OpenOptions = {}): Promise<PersistentWorld> {
  const world = await openWorld(path, {
    cellSize: CELL_SIZE,
    memoryBudget: 0,
    checkpointInterval: Infinity,
    ...options,
  });
  onTestFinished(() => world.close({ save: false }));
  return world;
}

/** A closed world with a row of units, one in every other region. Unit n has id n + 1 and stands at n * FAR. */
export async function savedRow(count = 20): Promise<string> {
  const path = temporaryDirectory();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  for (let n = 0; n < count; n++) units.spawn({ x: n * FAR, y: 0, hp: n, name: `unit ${n};` });
  await world.close();
  return path;
}

export const fileOf = (path: string): string => join(path, 'world.mdb');

/** Flips one bit in every copy of some bytes in the file. */
export function flip(path: string, needle: Buffer, offset = 0): void {
  const bytes = readFileSync(fileOf(path));
  expect(bytes.includes(needle)).toBe(true);
  for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + 1)) bytes[at + offset] ^= 1;
  writeFileSync(fileOf(path), bytes);
}

export async function expectRejection(promise: Promise<unknown>, code: string, ...mentions: unknown[]): Promise<void> {
  const error = await promise.then(
    () => expect.unreachable('the promise resolved'),
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(HinterlandError);
  expect(error.code, error.message).toBe(code);
  for (const mention of mentions) expect(error.message).toContain(String(mention));
}

/** Runs a module in a process of its own, with `openWorld`, `assert`, `path` and `UNIT` in scope. */
export function runScript(path: string, body: string, { shell = 'exec "$@"', flags = [] as string[] } = {}) {
  const source = `import assert from 'node:assert/strict';
    import { openWorld } from 'hinterland/lmdb';
    const [path, UNIT] = ${JSON.stringify([path, UNIT])};
    ${body}`;
  const command = [process.execPath, ...flags, '--input-type=module', '-e', source];
  return spawnSync('sh', ['-c', shell, 'sh', ...command], { encoding: 'utf8', timeout: 60_000 });
}

export const everything = (world: World): number[] =>
  world
    .query()
    .box(...EVERYWHERE)
    .toArray();
