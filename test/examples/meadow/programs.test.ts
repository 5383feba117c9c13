import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { TICK_MS } from '../../../docs/examples/common/rules.js';
import { hasNatsServer } from '../../../docs/examples/realm/nats-server.js';
import { startScript } from '../support.js';
import { alone, botsAt, start } from './support.js';

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+/;

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'meadow-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test.for([
  ['example:ws-server', 'alone', {}, 'animals are wandering'],
  ['example:realm', 'on nats-server', {}, "The shard 'east' is process"],
  ['example:realm', 'with no nats-server', { PATH: '' }, 'apt install nats-server'],
] as const)(
  '%s, %s, is playable and keeps its characters',
  { timeout: 240_000 },
  async ([script, how, variables, report], { skip }) => {
    skip(how === 'on nats-server' && !process.env.CI && !hasNatsServer());
    const env = { DATA: newFolder(), NPCS: '5000', ...variables };
    async function run() {
      const program = startScript(script, ADDRESS, env);
      return { ...program, ...botsAt(await program.printed, () => sleep(TICK_MS)) };
    }

    const first = await run();
    expect(first.output()).toContain(report);
    const ada = await first.join('ada');
    let wasEverUnseen = false;
    ada.connection.on('message', () => (wasEverUnseen ||= ada.me === undefined));
    await first.walkTo(ada, { x: 330, y: 0 });
    await first.until(() => ada.replica.size > 2 && ada.me?.x === ada.predicted.x);
    const { id, x, y, fireflies = 0 } = ada.me ?? expect.unreachable();
    expect(wasEverUnseen).toBe(false);
    await first.stop();

    const second = await run();
    const again = await second.join('ada');
    expect(again.me).toMatchObject({ id, x, y, coins: 10 });
    expect(again.me?.fireflies).toBeGreaterThanOrEqual(fireflies);
    await second.stop();
    expect(first.output() + second.output()).not.toMatch(/error/i);
  },
);

test.each(['example:ws-server', 'example:realm'])('%s refuses a busy or bad port in one line', async (script) => {
  const { port } = new URL((await start(alone())).url);
  const failureAt = (PORT: string) => startScript(script, ADDRESS, { PORT, NPCS: '0', DATA: newFolder() }).printed;
  await expect(failureAt(port)).rejects.toThrow(/^exited with 1: Port \d+ is in use[^\n]*\n$/);
  await expect(failureAt('eighty')).rejects.toThrow(/exited with 1: PORT must be/);
});
