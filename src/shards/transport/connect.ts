import { checkObject } from '../../../storage/base/checks.js';
import { fail, HinterlandError } from '../../../storage/base/errors.js';
import { checkOption } from '../../../storage/base/option-checks.js';
import { connectToNats } from './nats.js';
import type { Connection, Transport } from './transport.js';

/** Which realm to connect to, and through what. Give either `servers` or `transport`. */
export interface RealmOptions {
  /** The realm's name. One server can carry many realms. */
  readonly realm: string;
  /** The addresses of NATS servers, such as `'127.0.0.1:4222'`. */
  readonly servers?: string | readonly string[];
  /** Further options for the NATS client, such as `token`, `authenticator` and `tls`. */
  readonly nats?: object;
  /** In place of `servers`: usually a `memoryTransport()`. */
  readonly transport?: Transport;
}

/** @internal */
export const REALM_OPTION_NAMES = ['realm', 'servers', 'nats', 'transport'];

const MAX_NAME_LENGTH = 32;

/** @internal */
export function checkName(what: string, name: unknown, maxLength = MAX_NAME_LENGTH): void {
  const isName = typeof name === 'string' && name.length <= maxLength && /^[^\p{Cc}\p{Cs}]+$/u.test(name);
  checkOption(what, name, isName, `a name of 1 to ${maxLength} printable characters`);
}

/** @internal */
export function connect({ realm, servers, nats = {}, transport }: RealmOptions): Promise<Connection> {
  checkName('realm', realm);
  if ((servers === undefined) === (transport === undefined))
    fail('INVALID_OPTION', 'give either servers, for NATS, or transport: memoryTransport()');
  if (transport !== undefined) {
    checkOption('transport', transport, typeof transport?.connect === 'function', 'what memoryTransport() returns');
    return transport.connect(realm);
  }
  const list = [servers].flat() as string[];
  const isList = list.length > 0 && list.every((server) => typeof server === 'string' && server !== '');
  checkOption('servers', servers, isList, 'an address, or a list of them');
  checkObject(nats, 'nats', 'INVALID_OPTION');
  return connectToNats(list, nats, realm);
}

/** @internal Turns a failure of the broker into an error of this package. */
export async function explainFailures<Result>(work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (cause) {
    if (cause instanceof HinterlandError) throw cause;
    throw new HinterlandError('REALM_UNAVAILABLE', `the broker failed: ${(cause as Error).message}`, { cause });
  }
}
