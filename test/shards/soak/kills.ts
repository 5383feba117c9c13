// Kills real shards and a real nats-server at random moments, and then checks that nothing was lost, doubled or reordered.

import assert from 'node:assert/strict';
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startNatsServer } from '../../../docs/examples/realm/nats-server.js';

const TRADERS = 120;
const WIDTH = 192;
const LANDS = [undefined, [64, 128], [128, 192]];
/** Every this many kills, it is the server's turn. Every other time it also loses its data. */
const SERVER_TURN = 10;

interface Report {
  isBusy: boolean;
  traders: { id: number; gold: number; heard: string }[];
  receipts: number[];
  meta: [string, number][];
}

class ShardProcess {
  child!: ChildProcess;
  ready!: Promise<unknown>;

  constructor(
    private readonly args: string[],
    private readonly issued: number[],
  ) {}

  start(): void {
    const child = fork(join(import.meta.dirname, 'shard.js'), this.args, { execArgv: [] });
    this.child = child.on('message', ({ issued }: { issued?: number }) => issued && this.issued.push(issued));
    this.ready = this.next('isReady');
    this.ready.catch(() => {});
  }

  report(): Promise<Report> {
    this.child.send('report');
    return this.next('report') as Promise<Report>;
  }

  private next(key: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const fail = (code: number) => reject(new Error(`${this.args[2]} ended with ${code}`));
      const listen = (message: Record<string, unknown>) => {
        if (message[key] === undefined) return;
        this.child.off('message', listen).off('exit', fail);
        resolve(message[key]);
      };
      this.child.on('message', listen).once('exit', fail);
    });
  }
}

async function kill(child: ChildProcess): Promise<void> {
  assert.equal(child.exitCode, null, 'a process ended by itself');
  child.kill('SIGKILL');
  await once(child, 'exit');
}

function check(reports: Report[], issued: number[]): number {
  const traders = reports.flatMap((report) => report.traders).sort((a, b) => a.id - b.id);
  const receipts = reports.flatMap((report) => report.receipts);
  assert.deepEqual(
    traders.map(({ id }) => id),
    Array.from({ length: TRADERS }, (_, at) => at + 1),
  );
  assert.equal(
    traders.reduce((sum, { gold }) => sum + gold, 0),
    TRADERS * 100,
  );
  assert.equal(new Set(issued).size, issued.length, 'an id was issued twice');
  assert.equal(new Set(receipts).size, receipts.length, 'an entity was doubled');
  assert.equal(
    receipts.length,
    reports.reduce((sum, { meta }) => sum + (new Map(meta).get('receipts') ?? 0), 0),
  );
  let payments = 0;
  for (const [at, { meta }] of reports.entries()) {
    const paid = new Map(meta);
    for (const { id, heard } of traders) {
      assert.equal(JSON.parse(heard || '{}')[`shard-${at}`], paid.get(`paid/${id}`));
      payments += paid.get(`paid/${id}`) ?? 0;
    }
  }
  return payments;
}

/** Returns how many payments were made. `kills` counts those of shards. */
export async function soak(folder: string, kills: number, onKill: (count: number) => void = () => {}): Promise<number> {
  const startServer = (era: number, port?: number) =>
    startNatsServer(['-js', '-sd', join(folder, `nats-${era}`)], port);
  let server = await startServer(0);
  const issued: number[] = [];
  const shards = LANDS.map((land, at) => {
    const plan = JSON.stringify({ traders: TRADERS, width: WIDTH, land });
    return new ShardProcess([server.address, join(folder, `shard-${at}`), `shard-${at}`, plan], issued);
  });
  const allReady = () => Promise.all(shards.map(({ ready }) => ready));
  try {
    for (const shard of shards) {
      shard.start();
      await shard.ready;
    }
    for (let count = 1; count <= kills; count++) {
      const shard = shards[Math.floor(Math.random() * shards.length)];
      // Most die while they play, and some while they start.
      if (Math.random() < 0.9) await shard.ready;
      await setTimeout(Math.random() * 300);
      await kill(shard.child);
      if (count % SERVER_TURN === 0) {
        // A shard that finds no server as it starts is refused.
        await Promise.all(shards.filter((other) => other !== shard).map(({ ready }) => ready));
        await kill(server.process);
        server = await startServer(Math.floor(count / SERVER_TURN / 2 + 0.5), Number(server.address.split(':')[1]));
      }
      shard.start();
      onKill(count);
    }
    await allReady();
    for (let round = 0, quiet = 0; ; round++) {
      assert.ok(round < 600, 'the realm does not come to rest');
      const reports = await Promise.all(shards.map((shard) => shard.report()));
      quiet = reports.some(({ isBusy }) => isBusy) ? 0 : quiet + 1;
      if (quiet === 10) return check(reports, issued);
      await setTimeout(100);
    }
  } finally {
    for (const child of [server.process, ...shards.map((shard) => shard.child)]) child?.kill('SIGKILL');
  }
}
