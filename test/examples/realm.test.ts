import { spawn } from 'node:child_process';
import { Replica } from 'hinterland/replica';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { hasNatsServer } from '../../docs/examples/realm/nats-server.js';

const patiently = { timeout: 100_000 };

test.for([
  { PATH: process.env.PATH, says: 'Three shards are running' },
  { PATH: '', says: 'apt install nats-server' },
])(
  'a player walks onto another shard, and the example says "$says"',
  async ({ PATH, says }, { skip }) => {
    skip(PATH !== '' && !process.env.CI && !hasNatsServer());
    const env = { ...process.env, PATH, PORT: '0' };
    const main = spawn(process.execPath, ['--import', 'tsx', 'docs/examples/realm/main.ts'], {
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void main.kill());
    let output = '';
    main.stdout.on('data', (text) => (output += text));
    const [address] = await vi.waitUntil(() => /(?<=http:\/\/)127\S+/.exec(output), patiently);
    expect(output).toContain(says);

    const left: number[] = [];
    const replica = new Replica({ onLeave: ({ id }) => left.push(id) });
    const socket = new WebSocket(`ws://${address}`);
    onTestFinished(() => socket.terminate());
    let playerId = 0;
    socket.on('message', (data: Buffer, isBinary) => {
      if (isBinary) return replica.apply(data);
      ({ playerId } = JSON.parse(String(data)));
      socket.send(JSON.stringify({ type: 'steer', heading: { x: 1, y: 0 } }));
    });
    await vi.waitUntil(() => Number(replica.get(playerId)?.x) > 500, patiently);
    expect(output).toContain(`Player ${playerId} is now on the east shard`);
    expect(left).not.toContain(playerId);
    expect(replica.size).toBeGreaterThan(50);
  },
  240_000,
);
