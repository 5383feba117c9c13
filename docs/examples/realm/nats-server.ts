import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';

export const hasNatsServer = (): boolean => spawnSync('nats-server', ['--version']).status === 0;

/** Starts `nats-server` on loopback, by default on a free port, and resolves once it is ready. */
export async function startNatsServer(flags: string[], port = -1): Promise<{ address: string; process: ChildProcess }> {
  const child = spawn('nats-server', ['-a', '127.0.0.1', '-p', String(port), ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let address = '';
  for await (const line of createInterface(child.stderr)) {
    address = /client connections on (\S+)/.exec(line)?.[1] ?? address;
    if (!line.includes('Server is ready')) continue;
    setImmediate(() => child.stderr.resume());
    return { address, process: child };
  }
  throw new Error('nats-server did not start.');
}
