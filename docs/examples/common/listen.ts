import type { Server } from 'node:http';

/** The servers have no accounts, so they listen on loopback only. */
export const HOST = '127.0.0.1';

/** The PORT variable, where 0 picks a free port. */
export function portOr(fallback: number): number {
  const text = process.env.PORT || String(fallback);
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  console.error(`PORT must be a whole number from 0 to 65535, got '${text}'.`);
  process.exit(1);
}

export function urlOf(server: Server): string {
  const address = server.address();
  if (typeof address !== 'object' || address === null) throw new Error('The server is not listening on a port.');
  return `http://${address.address}:${address.port}`;
}
