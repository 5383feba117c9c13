import { once } from 'node:events';
import { createServer } from 'node:http';
import * as v from 'valibot';
import { type VerifyClientCallbackSync, type WebSocket, WebSocketServer } from 'ws';
import { HOST, urlOf } from '../common/listen.js';
import type { Door } from './game/host.js';
import { REGISTRAR } from './game/messages.js';
import { servePage } from './page.js';
import { Action, BAD_NAME, NAME, PACKETS_PER_ACK, REPLACED } from './shared/protocol.js';

/** A client this far behind is dropped. The bytes matter only for one that acknowledges what it has not read. */
export const MAX_UNACKNOWLEDGED = 100;
export const MAX_BUFFERED_BYTES = 128 * 1024;

const ActionText = v.pipe(v.string(), v.parseJson(), Action);

/** A browser lets any site open a socket to loopback, and says which site it is. Other clients say nothing. */
const isOwnPage: VerifyClientCallbackSync = ({ origin, req }) => !origin || origin === `http://${req.headers.host}`;

/** Serves the page and its sockets on one port. It holds no part of the game. */
export class MeadowServer {
  /** By the player's name. */
  readonly sockets = new Map<string, WebSocket>();
  private readonly http = createServer(servePage);

  constructor(private readonly door: Door) {}

  /** Resolves with the page's address. */
  async listen(port: number): Promise<string> {
    await once(this.http.listen(port, HOST), 'listening');
    const server = new WebSocketServer({ server: this.http, maxPayload: 1024, verifyClient: isOwnPage });
    server.on('connection', (socket, request) => {
      // After an oversized or malformed frame ws closes the socket, but an error with no listener would end the process.
      socket.on('error', () => socket.terminate());
      const name = new URLSearchParams(request.url?.split('?')[1]).get('name') ?? '';
      if (NAME.test(name)) this.logIn(name, socket);
      else socket.close(BAD_NAME);
    });
    return urlOf(this.http);
  }

  async close(): Promise<void> {
    for (const socket of this.sockets.values()) socket.terminate();
    this.http.close().closeAllConnections();
    await once(this.http, 'close');
  }

  private logIn(name: string, socket: WebSocket): void {
    const { door, sockets } = this;
    sockets.get(name)?.close(REPLACED);
    sockets.set(name, socket);
    let player: number | undefined;
    let unacknowledged = 0;

    const detach = door.attach(name, (packet, follow) => {
      player = follow;
      if (++unacknowledged > MAX_UNACKNOWLEDGED || socket.bufferedAmount > MAX_BUFFERED_BYTES) socket.terminate();
      else socket.send(packet);
    });
    door.send(REGISTRAR, { type: 'logIn', name });

    socket.on('message', (data) => {
      const { success, output: action } = v.safeParse(ActionText, String(data));
      if (!success || player === undefined || sockets.get(name) !== socket) return;
      if (action.type === 'ack') unacknowledged = Math.max(unacknowledged - PACKETS_PER_ACK, 0);
      door.send(player, action);
    });
    socket.on('close', () => {
      detach();
      if (sockets.get(name) === socket) sockets.delete(name);
    });
  }
}
