// `hinterland/viewer`: a read-only map of a world, served on loopback.

import { HinterlandError, World } from '../index.js';
import type { ViewedShard } from './realm.js';
import { startServer, type Viewer } from './server.js';

export type { Viewer };

/** The options of `serveViewer`. */
export interface ViewerOptions {
  /** By default, any port that is free. */
  readonly port?: number;
  /** What the page calls the world. */
  readonly title?: string;
  /** The world's `Shard`, if it has joined a realm. The map then shows borders and ghosts. */
  readonly shard?: ViewedShard;
}

/** Serves a map of a world, which may be running. It only reads, a few milliseconds at a time. */
export async function serveViewer(world: World, options: ViewerOptions = {}): Promise<Viewer> {
  const check = (isValid: boolean, problem: string): void => {
    if (!isValid) throw new HinterlandError('INVALID_OPTION', `serveViewer: ${problem}`);
  };
  check(world instanceof World, 'the first argument must be a World');
  check(typeof options === 'object' && options !== null, 'its options must be an object, as in { port: 8080 }');
  const { port = 0, title = 'Live world', shard, ...others } = options;
  check(Object.keys(others).length === 0, `unknown option '${Object.keys(others)[0]}'; expected port, title or shard`);
  check(shard === undefined || typeof shard?.plots === 'function', 'shard must be what joinRealm returned');
  check(Number.isInteger(port) && port >= 0 && port <= 0xffff, `port must be from 0 to 65535, got ${port}`);

  return startServer(() => ({ world, title, shard }), port);
}
