import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Replica } from 'hinterland/replica';
import { connectGateway, type Gateway, type RealmOptions } from 'hinterland/shards';
import { type WebSocket, WebSocketServer } from 'ws';
import { isHeading } from '../common/heading.js';
import { HOST, urlOf } from '../common/listen.js';
import { servePage } from '../ws-server/page.js';
import type { Welcome } from '../ws-server/protocol.js';
import { isOwnPage } from '../ws-server/server.js';
import { MAX_BUFFERED_BYTES, parseObject } from '../ws-server/session.js';
import { GATE, type Input } from './protocol.js';

/** A player's first packet has an event that says who they are. */
function readWelcome(token: string, packet: Uint8Array): Welcome | undefined {
  let welcome: Welcome | undefined;
  new Replica({ onEvent: (_, data) => (welcome = { ...(data as Welcome), token }) }).apply(packet);
  return welcome;
}

/** Each socket is a new player, who leaves with it. */
function play(gateway: Gateway, socket: WebSocket): void {
  const token = randomUUID();
  let playerId: number | undefined;
  const send = (id: number | undefined, input: Input): unknown => id !== undefined && gateway.send(id, input);
  const quit = (): void => {
    send(playerId, { type: 'quit', token });
    gateway.detach(token);
  };
  gateway.attach(token, (packet) => {
    if (playerId === undefined) {
      const welcome = readWelcome(token, packet);
      playerId = welcome?.playerId;
      if (welcome !== undefined) socket.send(JSON.stringify(welcome));
    }
    if (playerId === undefined || socket.bufferedAmount > MAX_BUFFERED_BYTES) socket.terminate();
    if (socket.readyState === socket.OPEN) socket.send(packet);
    else quit();
  });
  send(GATE, { type: 'join', token });
  socket.on('error', () => socket.terminate());
  socket.on('message', (data) => {
    const { type, heading } = parseObject(String(data));
    if (type === 'steer' && isHeading(heading)) send(playerId, { type, heading: { x: heading.x, y: heading.y } });
  });
}

/** Serves the page and its sockets, and resolves with the page's address. */
export async function runGateway(realm: RealmOptions, port: number): Promise<string> {
  const gateway = await connectGateway(realm);
  const server = createServer(servePage);
  await once(server.listen(port, HOST), 'listening');
  new WebSocketServer({ server, maxPayload: 1024, verifyClient: isOwnPage }).on('connection', (socket) =>
    play(gateway, socket),
  );
  return urlOf(server);
}
