import type { Server } from 'node:http';

/** The servers have no accounts, so they listen on loopback only. */
export const HOST = '127.0.0.1';

/** A whole number from an environment variable. A bad one ends the program. */
export function settingOr(name: string, fallback: number, max: number): number {
  const text = process.env[name] || String(fallback);
  if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
  console.error(`${name} must be a whole number from 0 to ${max}, got '${text}'.`);
  process.exit(1);
}

/** The PORT variable, where 0 picks a free port. */
export const portOr = (fallback: number): number => settingOr('PORT', fallback, 65_535);

export function urlOf(server: Server): string {
  const address = server.address();
  if (typeof address !== 'object' || address === null) throw new Error('The server is not listening on a port.');
  return `http://${address.address}:${address.port}`;
}
