// The same game as a realm: nats-server, three shards, and this process as the gateway.

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { connectGateway, memoryTransport } from 'hinterland/shards';
import { portOr } from '../common/listen.js';
import { giveUp, onStop, pathOf } from '../ws-server/process.js';
import { MeadowServer } from '../ws-server/server.js';
import { hasNatsServer, startNatsServer } from './nats-server.js';
import { runShard, SHARD_NAMES, type ShardName } from './shard.js';

const NO_NATS = `nats-server is not on the PATH, so the three shards run in this process, on memoryTransport().
To get it: "apt install nats-server", "brew install nats-server", or https://nats.io/download/`;

/** Resolves with its address. It ends with this process. */
async function startNats(): Promise<string> {
  const { address, process: nats } = await startNatsServer(['--jetstream', '--store_dir', pathOf('nats')]);
  process.on('exit', () => nats.kill());
  return address;
}

/** Resolves with a function that stops it. A shard also stops when this process has gone. */
async function forkShard(name: ShardName, servers: string): Promise<() => Promise<unknown>> {
  const child = fork(join(import.meta.dirname, 'shard-process.ts'), [name, servers]);
  const exited = once(child, 'exit');
  await Promise.race([once(child, 'message'), exited]);
  if (!child.connected) throw new Error(`The shard '${name}' could not start.`);
  console.log(`The shard '${name}' is process ${child.pid}`);
  return () => {
    if (child.connected) child.disconnect();
    return exited;
  };
}

const port = portOr(8080);
const servers = hasNatsServer() ? await startNats().catch(giveUp) : undefined;
const realm = { realm: 'meadow', ...(servers === undefined ? { transport: memoryTransport() } : { servers }) };

const gateway = await connectGateway(realm).catch(giveUp);
const url = await new MeadowServer(gateway).listen(port).catch(giveUp);
console.log(servers ? `To watch the shards: node dist/src/cli/main.js realm meadow --servers ${servers}` : NO_NATS);

const stops: (() => Promise<unknown>)[] = [];
onStop(() => Promise.all(stops.map((stop) => stop())));
for (const name of SHARD_NAMES)
  stops.push(await (servers === undefined ? runShard(name, realm) : forkShard(name, servers)).catch(giveUp));
console.log(`The meadow spans three shards at ${url}`);
