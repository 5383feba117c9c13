// The main thread's end of one worker. A request's promise settles only when the worker has replied or exited, so by
// then the worker has stopped reading the world.

import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import { show } from '../../storage/base/checks.js';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import { History } from '../../storage/history/history.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { SpaceList } from '../../storage/space/spaces.js';
import type { Store } from '../../storage/store.js';
import type { LandHost } from '../worker-paging/land-host.js';
import { LandLink } from '../worker-paging/land-link.js';
import { type Order, OrderBook } from './orders.js';
import type { Answer, Job, PollOutcome, Reply, Request, Start, WorkerData, WorldState } from './protocol.js';

/** A persistent world changes a table's schema by replacing its archetype. */
function versionOf(table: Archetype): Archetype | 'dropped' {
  return table.isDropped ? 'dropped' : table;
}

export class Thread {
  /** Settles when the worker has loaded its modules. */
  readonly ready: Promise<unknown>;
  /** Resolves when its thread has exited. */
  readonly exited: Promise<void>;
  observerCount = 0;
  /** The address of its scratch area, for this share. */
  scratch = 0;
  /** Sent to the worker with its next `poll` or `encode`. */
  earlierPolls: PollOutcome = 'pending';
  private readonly store: Store;
  private readonly index: number;
  private readonly worker: Worker;
  private readonly port: MessagePort;
  private readonly waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];
  private readonly orders = new OrderBook();
  private readonly land: LandLink | undefined;
  /** By ordinal, as the worker last heard of them. */
  private knownTables: (Archetype | 'dropped')[] = [];
  private knownSpaces: SpaceList | undefined = undefined;
  /** Set once the worker has failed or been stopped. Later requests reject with it. */
  private stopReason: HinterlandError | undefined = undefined;

  constructor(store: Store, host: LandHost | undefined, start: Start, entry: string) {
    this.store = store;
    this.index = start.thread;
    this.land = host && new LandLink(host, () => this.stop(new HinterlandError('CLOSED', 'the world has been closed')));
    const land = this.land?.start;
    const { port1: ownPort, port2: port } = new MessageChannel();
    this.worker = new Worker(entry, {
      eval: true,
      workerData: { start: { ...start, land }, port } satisfies WorkerData,
      transferList: land === undefined ? [port] : [port, land.port],
    });
    this.port = ownPort;
    this.ready = this.nextReply();
    this.port.on('message', (reply: Reply) => this.receive(reply));
    this.port.on('messageerror', (error) => this.stop(this.failure('sent a reply that cannot be read', error)));
    this.port.unref();
    this.worker.on('error', (error) => {
      this.stopReason ??= this.failure('died', error);
    });
    this.exited = new Promise((resolve) => {
      this.worker.on('exit', (code) => {
        this.stopReason ??= new HinterlandError('WORKER_FAILED', `worker ${this.index} exited with code ${code}`);
        this.land?.close();
        for (const { reject } of this.waiting.splice(0)) reject(this.stopReason);
        resolve();
      });
    });
  }

  checkAlive(): void {
    if (this.stopReason !== undefined) throw this.stopReason;
  }

  order(order: Order): void {
    if (this.stopReason === undefined) this.orders.add(order);
  }

  readObservers(kind: 'poll' | 'encode', observers: Float64Array): Promise<Answer> {
    const { earlierPolls } = this;
    this.earlierPolls = 'pending';
    return this.send({ kind, earlierPolls, orders: this.orders.take(), observers });
  }

  send(job: Job): Promise<Answer> {
    if (this.stopReason !== undefined) return Promise.reject(this.stopReason);
    try {
      this.port.postMessage({ state: this.describeWorld(job), job } satisfies Request);
    } catch (error) {
      fail('INVALID_VALUE', `a task's arguments must be data that can be cloned: ${(error as Error).message}`);
    }
    this.land?.markSent();
    this.knownTables = this.store.tables.map(versionOf);
    this.knownSpaces = this.store.spaces.list;
    return this.nextReply();
  }

  stop(reason: HinterlandError): void {
    this.stopReason ??= reason;
    this.worker.ref();
    this.worker.terminate();
  }

  private describeWorld({ kind }: Job): WorldState {
    const history = History.of(this.store);
    if (kind === 'task') history.record();
    const { clock, arena, tables, spaces } = this.store;
    const { now, stamp, reshuffledAt, restoredAt, mayRewind } = clock;
    return {
      time: { now, stamp, reshuffledAt, restoredAt, mayRewind },
      byteLength: arena.u8.length,
      scratch: this.scratch,
      changedTables: tables
        .filter((table) => versionOf(table) !== this.knownTables[table.ordinal])
        .map(({ name, schema, ordinal, isDropped }) => ({ name, schema, ordinal, isDropped })),
      records: tables.map(({ record }) => record),
      ghostRecords: this.store.ghostTables.map(({ record }) => record),
      aliveElsewhere: new Float64Array(kind === 'poll' ? [] : (this.store.realm?.listAliveElsewhere() ?? [])),
      spaces:
        spaces.list === this.knownSpaces
          ? undefined
          : Array.from(spaces.list, ([{ id, name }, { record }]) => ({ id, name, record })),
      tracks: kind === 'task' ? history.tracks : [],
      land: this.land?.state,
    };
  }

  /** A worker keeps the process alive only while it has work. */
  private nextReply(): Promise<Answer> {
    this.worker.ref();
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private receive({ outcome, pins }: Reply): void {
    // After a lost reply, the others no longer line up with their requests. They are all rejected on exit.
    if (this.stopReason !== undefined) return;
    if (pins !== undefined) this.land?.reports.push(pins);
    const request = this.waiting.shift();
    if (this.waiting.length === 0) this.worker.unref();
    if ('error' in outcome) {
      const { error, code } = outcome;
      const cause =
        code === undefined ? error : Object.assign(new HinterlandError(code, error.message), { stack: error.stack });
      request?.reject(this.failure('threw', cause));
      return;
    }
    const { scratchF64 } = this.store.arena;
    scratchF64[Scratch.candidates / 2] += outcome.candidates;
    scratchF64[Scratch.hits / 2] += outcome.hits;
    request?.resolve(outcome);
  }

  private failure(what: string, cause: unknown): HinterlandError {
    const reason = cause instanceof Error ? cause.message : show(cause);
    return new HinterlandError('WORKER_FAILED', `worker ${this.index} ${what}: ${reason}`, { cause });
  }
}
