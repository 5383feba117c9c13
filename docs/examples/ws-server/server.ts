import { once } from 'node:events';
import { createServer } from 'node:http';
import { type VerifyClientCallbackSync, WebSocketServer } from 'ws';
import { HOST, urlOf } from '../common/listen.js';
import type { Meadow } from '../common/meadow.js';
import { servePage } from './page.js';
import { Session } from './session.js';

/** A browser lets any site open a socket to loopback, and says which site it is. Other clients say nothing. */
export const isOwnPage: VerifyClientCallbackSync = ({ origin, req }) =>
  !origin || origin === `http://${req.headers.host}`;

/** Serves the page and its sockets on one port. The caller decides when to `tick`. */
export class MeadowServer {
  /** By token. */
  readonly sessions = new Map<string, Session>();
  private readonly meadow: Meadow;
  private readonly http = createServer(servePage);

  constructor(meadow: Meadow) {
    this.meadow = meadow;
  }

  /** Resolves with the page's address. */
  async listen(port: number): Promise<string> {
    await once(this.http.listen(port, HOST), 'listening');
    const sockets = new WebSocketServer({ server: this.http, maxPayload: 1024, verifyClient: isOwnPage });
    sockets.on('connection', (socket, request) => {
      // After an oversized or malformed frame ws closes the socket, but an error with no listener would end the process.
      socket.on('error', () => socket.terminate());
      const token = new URLSearchParams(request.url?.split('?')[1]).get('token');
      const session = this.sessions.get(token ?? '') ?? new Session(this.meadow);
      this.sessions.set(session.token, session);
      session.attach(socket);
    });
    return urlOf(this.http);
  }

  tick(): void {
    this.meadow.step();
    for (const session of this.sessions.values()) {
      session.sendPacket();
      if (session.isAbandoned) this.drop(session);
    }
  }

  async close(): Promise<void> {
    for (const session of this.sessions.values()) this.drop(session);
    this.http.close().closeAllConnections();
    await once(this.http, 'close');
  }

  private drop(session: Session): void {
    session.end();
    this.sessions.delete(session.token);
  }
}
