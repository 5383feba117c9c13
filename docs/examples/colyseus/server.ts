import { createServer } from 'node:http';
import { Server } from '@colyseus/core';
import { Encoder } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { HOST, urlOf } from '../common/listen.js';
import { MeadowRoom } from './room.js';

// One buffer holds a patch for all the clients, and the default of 16 KiB is too small for a few hundred bodies each.
Encoder.BUFFER_SIZE = 2 ** 20;

export async function serve(port: number): Promise<{ url: string; close(): Promise<void> }> {
  const http = createServer();
  const server = new Server({
    transport: new WebSocketTransport({ server: http }),
    greet: false,
    gracefullyShutdown: false,
  });
  server.define('meadow', MeadowRoom);
  await server.listen(port, HOST);
  return { url: urlOf(http), close: () => server.gracefullyShutdown(false) };
}
