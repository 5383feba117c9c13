// If several clients create one stream at once, nats-server can stop serving JetStream until it is restarted; 2.9.10 does.
// Every shard finds the bucket missing at about the same time, so they first agree on which of them creates it.

import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';

/** Longer than a message takes to reach the others, and than creating the bucket. */
const WAIT_MS = 50;
/** After this long, a winner that has not stood again counts as gone. */
const TERM_MS = 500;

export class BucketElection {
  private readonly client: NatsConnection;
  private readonly subject: string;
  /** The lowest ticket wins. */
  private readonly ticket = randomUUID();
  private lostAt = -Infinity;

  constructor(client: NatsConnection, subject: string) {
    this.client = client;
    this.subject = subject;
    client.subscribe(subject, {
      callback: (error, message) => {
        if (!error && message.string() < this.ticket) this.lostAt = performance.now();
      },
    });
  }

  get hasWon(): boolean {
    return performance.now() - this.lostAt > TERM_MS;
  }

  /** Tells the others that this connection would create the bucket, and gives them time to say the same. */
  async stand(): Promise<void> {
    this.client.publish(this.subject, this.ticket);
    await setTimeout(WAIT_MS);
  }
}
