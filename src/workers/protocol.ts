// The messages between a world's thread and a worker. Each request gets one reply, in order.

import type { MessagePort } from 'node:worker_threads';
import type { ErrorCode } from '../../storage/base/errors.js';
import type { Clock } from '../../storage/entities/clock.js';
import type { Track } from '../../storage/history/track.js';
import type { FullSchema } from '../../storage/schema/schema.js';
import type { Command } from '../../storage/writes/commands/commands.js';
import type { LandStart, LandState, PinReport } from '../worker-paging/protocol.js';
import type { Order } from './orders.js';

export interface Start {
  readonly memory: WebAssembly.Memory;
  readonly cellSize: number;
  readonly maxBytes: number;
  readonly thread: number;
  readonly threads: number;
  /** The URL of the module with the user's tasks. */
  readonly tasks: string | undefined;
  /** Only for a persistent world. */
  readonly land?: LandStart;
}

export interface WorkerData {
  readonly start: Start;
  /** Carries the requests and replies. `parentPort` is not used, because any module on the worker can post to it. */
  readonly port: MessagePort;
}

export type Time = Pick<Clock, 'now' | 'stamp' | 'reshuffledAt' | 'restoredAt' | 'mayRewind'>;

/** Names a space in a message. */
export interface SentSpace {
  readonly id: number;
  readonly name: string;
}

export interface SentTable {
  readonly name: string;
  readonly schema: FullSchema;
  readonly ordinal: number;
  readonly isDropped: boolean;
}

/** What a worker needs of a world's state that is not in the arena. */
export interface WorldState {
  readonly time: Time;
  readonly byteLength: number;
  /** The address of its own scratch area. */
  readonly scratch: number;
  /** The tables that were declared, changed or dropped since its last request. */
  readonly changedTables: readonly SentTable[];
  /** The address of each table's record, which a restore may change. */
  readonly records: readonly number[];
  /** The same for the tables that hold ghosts, which only a shard has. */
  readonly ghostRecords: readonly number[];
  /** The entities that have lately left a shard's world alive. A poll is not sent them. */
  readonly aliveElsewhere: Float64Array;
  /** The spaces other than the main one, with the address of each one's record, if they have changed. */
  readonly spaces: readonly (SentSpace & { readonly record: number })[] | undefined;
  /** The history of the tables that have one, in shared memory. Only a task is sent it. */
  readonly tracks: readonly Track[];
  readonly land: LandState | undefined;
}

/** The result of the share in which a worker last polled or encoded, or `'pending'` if that share is still running. */
export type PollOutcome = 'pending' | 'resolved' | 'rejected';

export type Job =
  | { readonly kind: 'task'; readonly name: string; readonly args: readonly unknown[] }
  | {
      readonly kind: 'poll' | 'encode';
      readonly earlierPolls: PollOutcome;
      readonly orders: readonly Order[];
      readonly observers: Float64Array;
    };

export interface Request {
  readonly state: WorldState;
  readonly job: Job;
}

/** Several lists, end to end in one buffer, which is transferred. */
export interface Packed<List> {
  readonly items: List;
  readonly ends: Float64Array;
}

export interface Answer {
  readonly result: unknown;
  readonly commands: readonly Command[];
  /** What its queries add to `stats()`. */
  readonly candidates: number;
  readonly hits: number;
}

export interface Failure {
  readonly error: Error;
  /** Set for a `HinterlandError`, because cloning an error drops its code. */
  readonly code: ErrorCode | undefined;
}

export interface Reply {
  readonly outcome: Answer | Failure;
  readonly pins: PinReport | undefined;
}
