import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { memoryTransport, type RealmOptions } from 'hinterland/shards';
import { portOr } from '../common/listen.js';
import { runGateway } from './gateway.js';
import { hasNatsServer, startNatsServer } from './nats-server.js';
import { LANDS, runShard, type ShardName } from './shard.js';

const port = portOr(8080);
const names = Object.keys(LANDS) as ShardName[];
const folder = mkdtempSync(join(tmpdir(), 'hinterland-realm-'));
const children: ChildProcess[] = [];
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

async function startOnNats(): Promise<RealmOptions> {
  const server = await startNatsServer(['-js', '-sd', folder]);
  children.push(server.process);
  for (const name of names) {
    const child = fork(join(import.meta.dirname, 'shard-process.ts'), [server.address, name, folder]);
    children.push(child.on('exit', () => process.exit(1)));
    await once(child, 'message');
  }
  console.log(
    `Three shards are running. To see them: node dist/src/cli/main.js realm meadow --servers ${server.address}`,
  );
  return { realm: 'meadow', servers: server.address };
}

async function startInMemory(): Promise<RealmOptions> {
  console.log('nats-server is not on the PATH, so the three shards run in this process.');
  console.log(
    "Get it with 'apt install nats-server' (into /usr/sbin), 'brew install nats-server', or from https://nats.io.",
  );
  const realm = { realm: 'meadow', transport: memoryTransport() };
  for (const name of names) await runShard(realm, name, folder);
  return realm;
}

const realm = await (hasNatsServer() ? startOnNats() : startInMemory());
console.log(`The meadow is at ${await runGateway(realm, port)}`);
