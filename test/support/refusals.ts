import { HinterlandError, type World } from 'hinterland';
import { expect } from 'vitest';
import { EVERYWHERE } from './fixture.js';

/** Everything that a user can read from a world. */
export function contentsOf(world: World) {
  return {
    size: world.size,
    tables: world.tables.map((table) => ({ name: table.name, rows: [...table].map((id) => table.get(id)) })),
    found: world
      .query()
      .box(...EVERYWHERE)
      .toArray(),
    meta: [...world.meta.entries('')],
  };
}

export function errorFrom(call: () => unknown): HinterlandError {
  try {
    call();
  } catch (error) {
    if (error instanceof HinterlandError) return error;
    throw error;
  }
  return expect.unreachable(`${call} did not throw`);
}

/** The call must throw this code, with a message that names each of `mentions`. */
export function expectError(call: () => unknown, code: string, ...mentions: unknown[]): void {
  const error = errorFrom(call);
  expect(error.code, `${call}: ${error.message}`).toBe(code);
  for (const mention of mentions) expect(error.message, `${call}`).toContain(String(mention));
}

/** As `expectError`, and the world must be as it was, with no command left queued. */
export function expectRefusal(world: World, call: () => unknown, code: string, ...mentions: unknown[]): void {
  const before = contentsOf(world);
  expectError(call, code, ...mentions);
  world.commands.flush();
  world.validate();
  expect(contentsOf(world)).toEqual(before);
}

/** Lets a test pass what the types forbid, as a JavaScript caller can. */
export const untyped = (value: unknown): never => value as never;
