// A worker's line to the world's own thread.

import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { fail } from '../../storage/base/errors.js';
import type { Store } from '../../storage/store.js';
import { Gate } from './gate.js';
import type { LandStart, Question, Questions, Response } from './protocol.js';

/** Stands in for the calls that only a write makes. */
export function refuseWrite(): never {
  return fail('WRITE_LOCKED', 'a worker can only read');
}

export class OwnerLine {
  readonly gate: Gate;
  private readonly store: Store;
  private readonly port: MessagePort;

  constructor(store: Store, { gate, port }: LandStart) {
    this.store = store;
    this.gate = new Gate(gate);
    this.port = port;
  }

  /** Blocks until the owner has answered. Any region may be loaded meanwhile. */
  ask<Name extends keyof Questions>(name: Name, ...args: Parameters<Questions[Name]>): ReturnType<Questions[Name]> {
    const { gate, port } = this;
    this.checkInJob();
    gate.leave();
    port.postMessage({ name, args } satisfies Question);
    gate.waitForAnswer();
    this.store.arena.catchUp(gate.enter());
    const response: Response = receiveMessageOnPort(port)?.message;
    return 'code' in response ? fail(response.code, response.message) : (response.value as ReturnType<Questions[Name]>);
  }

  /** Lets the owner load, if it is waiting to. Call it only where the engine allows for a load. */
  giveWay(): void {
    if (!this.gate.isClosed) return;
    this.checkInJob();
    this.store.arena.catchUp(this.gate.enter());
  }

  /** A worker's clock throws between jobs, when it must not enter the gate. */
  private checkInJob(): void {
    this.store.clock.read();
  }
}
