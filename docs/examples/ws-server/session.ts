import { randomUUID } from 'node:crypto';
import type { Observer } from 'hinterland';
import type { WebSocket } from 'ws';
import { isHeading } from '../common/heading.js';
import type { Meadow } from '../common/meadow.js';
import { TICK_MS } from '../common/rules.js';
import type { Welcome } from './protocol.js';

/** A client this far behind is skipped. The bytes matter only for one that acknowledges what it has not read. */
export const MAX_UNACKNOWLEDGED = 10;
export const MAX_BUFFERED_BYTES = 64 * 1024;

/** A player stays in the world this long without being sent a packet, in case its client comes back. */
export const PATIENCE_TICKS = 30_000 / TICK_MS;

/** One player, its observer, and whichever socket it is using now. */
export class Session {
  readonly token = randomUUID();
  readonly playerId: number;
  socket: WebSocket | undefined = undefined;
  private readonly meadow: Meadow;
  private readonly observer: Observer;
  private unacknowledged = 0;
  private skippedTicks = 0;

  constructor(meadow: Meadow) {
    this.meadow = meadow;
    ({ id: this.playerId, observer: this.observer } = meadow.join());
  }

  get isAbandoned(): boolean {
    return this.skippedTicks > PATIENCE_TICKS;
  }

  attach(socket: WebSocket): void {
    this.detach();
    this.socket = socket;
    this.unacknowledged = 0;
    // Packets may have been lost with the old socket. After a reset, the next one replaces the client's whole view.
    this.observer.reset();

    socket.on('message', (data) => this.socket === socket && this.receive(String(data)));
    socket.on('close', () => this.socket === socket && this.detach());
    const { token, playerId, meadow } = this;
    const welcome: Welcome = { token, playerId, worldSize: meadow.world.size, worldReach: meadow.reach };
    socket.send(JSON.stringify(welcome));
  }

  /** Skipping queues nothing and loses nothing: the next packet is the net difference since the last. */
  sendPacket(): void {
    const { socket } = this;
    if (
      socket === undefined ||
      this.unacknowledged >= MAX_UNACKNOWLEDGED ||
      socket.bufferedAmount > MAX_BUFFERED_BYTES
    ) {
      this.skippedTicks++;
      return;
    }
    socket.send(this.observer.encode());
    this.unacknowledged++;
    this.skippedTicks = 0;
  }

  end(): void {
    this.detach();
    this.observer.dispose();
    this.meadow.world.despawn(this.playerId);
  }

  private detach(): void {
    this.socket?.terminate();
    this.socket = undefined;
    this.meadow.steer(this.playerId, { x: 0, y: 0 });
  }

  /** Whatever is not a ClientMessage is ignored. */
  private receive(text: string): void {
    const { type, heading } = parseObject(text);
    if (type === 'ack' && this.unacknowledged > 0) this.unacknowledged--;
    if (type === 'steer' && isHeading(heading)) this.meadow.steer(this.playerId, heading);
  }
}

export function parseObject(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}
