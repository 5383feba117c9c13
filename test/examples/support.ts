import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import type { Meadow } from '../../docs/examples/colyseus/meadow.js';
import { SIGHT } from '../../docs/examples/common/rules.js';

/** What a player should see, by a scan of every entity. `look` is called once for each poll of the server's. */
export class ExpectedView {
  private seen = new Set<number>();

  constructor(
    private readonly meadow: Meadow,
    private readonly player: number,
  ) {}

  look() {
    const { players } = this.meadow;
    const { trees, npcs } = this.meadow.wildlife;
    const all = [trees, npcs, players].flatMap((table) => [...table].flatMap((id) => table.get(id) ?? []));
    const [eye] = all.filter(({ id }) => id === this.player);
    const visible = all.filter(({ id, x, y, radius }) => {
      const sight = this.seen.has(id) ? SIGHT.leaveRadius : SIGHT.radius;
      return (x - eye.x) ** 2 + (y - eye.y) ** 2 <= (radius + sight) ** 2;
    });
    this.seen = new Set(visible.map(({ id }) => id));
    return visible.map(({ id, category, x, y, radius }) => ({ id, category, x, y, radius })).sort(byId);
  }
}

export const byId = (a: { id: number }, b: { id: number }) => a.id - b.id;

/** Runs the file that an npm script names until the test ends. `printed` is the first match in what it prints. */
export function startScript(name: string, awaited: RegExp, env: Record<string, string> = {}, node = process.execPath) {
  const file = JSON.parse(readFileSync('package.json', 'utf8')).scripts[name].replace(/^tsx /, '');
  const child = spawn(node, ['--import', 'tsx', file], { env: { ...process.env, PORT: '0', ...env } });
  const ended = once(child, 'close');
  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    await ended;
  }
  onTestFinished(() => stop(), 60_000);
  let output = '';
  const printed = new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (text) => {
      output += text;
    });
    child.stdout.on('data', (text) => {
      output += text;
      const match = output.match(awaited);
      if (match !== null) resolve(match[0]);
    });
    ended.then(([status]) => reject(new Error(`exited with ${status}: ${output}`)));
  });
  return { printed, stop, output: () => output };
}

export function runScript(name: string, awaited: RegExp, PORT = '0', node = process.execPath): Promise<string> {
  return startScript(name, awaited, { PORT }, node).printed;
}
