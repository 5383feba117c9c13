// The viewer's HTTP server, with its access checks.

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HinterlandError } from '../index.js';
import { answer, type Subject } from './api.js';
import { HTML, STYLE } from './markup.js';

/** A running viewer, which keeps the program alive until it is closed. */
export interface Viewer {
  /** The address to open in a browser. It holds a random secret, and anyone on the machine who has it can see the world. */
  readonly url: string;
  /** Stops serving, and drops the open connections. */
  close(): Promise<void>;
}

type Reply = readonly [status: number, type: string, body: string];

/** A web page can point its own host name at 127.0.0.1, but the browser then sends that name. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const HEADERS = {
  'Content-Security-Policy': "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
  Allow: 'GET, HEAD',
};
const NOT_FOUND: Reply = [404, 'text/plain', 'There is no such page.'];
const SECRET_BYTES = 16;

interface Site {
  readonly getSubject: () => Subject;
  /** Every path starts with this. Other users of the machine can reach the port, but cannot guess it. */
  readonly secretPath: string;
}

function startsWithSecret(path: string, secretPath: string): boolean {
  const given = Buffer.from(path).subarray(0, secretPath.length);
  return given.length === secretPath.length && timingSafeEqual(given, Buffer.from(secretPath));
}

async function reply({ getSubject, secretPath }: Site, request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
  const { headers, method } = request;
  if (!LOOPBACK_HOST.test(headers.host ?? '')) return [403, 'text/plain', 'The viewer answers only at localhost.'];
  if (method !== 'GET' && method !== 'HEAD') return [405, 'text/plain', 'The viewer is read-only.'];
  const url = new URL(request.url ?? '/', 'http://localhost');
  if (!startsWithSecret(url.pathname, secretPath))
    return [403, 'text/plain', 'Open the whole address that the viewer gave, including its final slash.'];
  url.pathname = url.pathname.slice(secretPath.length - 1);
  if (url.pathname === '/') return [200, 'text/html', HTML];
  if (url.pathname === '/style.css') return [200, 'text/css', STYLE];
  if (url.pathname === '/main.js') return [200, 'text/javascript', (await import('./page-script.js')).script];
  if (String(headers['sec-fetch-site']).endsWith('-site')) return [403, 'text/plain', 'Other sites may not ask.'];
  const result = await answer(getSubject(), url, signal);
  return result === undefined ? NOT_FOUND : [200, 'application/json', JSON.stringify(result)];
}

/** `getSubject` is called for each request, so the world may be reopened while the address stays the same. */
export async function startServer(getSubject: () => Subject, port: number): Promise<Viewer> {
  const site = { getSubject, secretPath: `/${randomBytes(SECRET_BYTES).toString('hex')}/` };
  const server = createServer(async (request, response) => {
    const abandoned = new AbortController();
    response.on('close', () => abandoned.abort());
    const [status, type, body] = await reply(site, request, abandoned.signal).catch(
      (error): Reply => [error.code === 'INVALID_QUERY' ? 400 : 500, 'text/plain', String(error.message)],
    );
    response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: Error) => {
    throw new HinterlandError('INVALID_OPTION', `the viewer cannot use port ${port}: ${cause.message}`, { cause });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${site.secretPath}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
