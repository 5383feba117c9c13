// The owner's end of the line to one worker.

import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { RegionKey } from '../../storage/lmdb/paging/regions.js';
import { Gate } from './gate.js';
import type { LandHost } from './land-host.js';
import type { LandStart, LandState, PinReport, Question } from './protocol.js';
import { RemotePins } from './remote-pins.js';

/** Past this many, the worker is just told to forget all that it knows. */
const MAX_LISTED_EVICTIONS = 4096;
const RETRY_MS = 1;

export class LandLink {
  readonly gate = new Gate();
  readonly pins: RemotePins;
  /** What the worker is sent when it starts. */
  readonly start: LandStart;
  /** What the worker's jobs have pinned during the present share. */
  readonly reports: PinReport[] = [];
  readonly stopWorker: () => void;
  private readonly host: LandHost;
  private readonly port: MessagePort;
  private evicted: RegionKey[] | 'any' = [];

  constructor(host: LandHost, stopWorker: () => void) {
    const { port1: ownPort, port2: port } = new MessageChannel();
    this.host = host;
    this.stopWorker = stopWorker;
    this.pins = new RemotePins(host.store);
    this.start = { gate: this.gate.buffer, port };
    this.port = ownPort;
    ownPort.on('message', (question: Question) => this.answer(question)).unref();
    host.links.add(this);
  }

  /** Call `markSent` once the worker is sure to get it. */
  get state(): LandState {
    return { ...this.host.describe(), evicted: this.evicted };
  }

  markSent(): void {
    this.evicted = [];
  }

  noteEviction(region: RegionKey | 'any'): void {
    if (region === 'any' || this.evicted === 'any' || this.evicted.push(region) > MAX_LISTED_EVICTIONS)
      this.evicted = 'any';
  }

  /** For when the worker has exited. */
  close(): void {
    this.host.links.delete(this);
    this.pins.releaseAll();
    this.port.close();
  }

  private answer(question: Question): void {
    if (!this.host.links.has(this)) return;
    const response = this.host.tryToAnswer(question);
    if (response === undefined) setTimeout(() => this.answer(question), RETRY_MS);
    else {
      this.port.postMessage(response);
      this.gate.signalAnswer();
    }
  }
}
