import { readFileSync } from 'node:fs';
import { inspectRealm } from '../../shards/index.js';
import { alignColumns, formatCount, type OutputOptions, report } from '../terminal/output.js';

interface RealmCommandOptions extends OutputOptions {
  readonly servers: string;
  /** The path of a JSON file of options for the NATS client. Secrets on a command line would show in `ps`. */
  readonly nats?: string;
}

const LOAD = ['entities', 'ghosts', 'observers', 'backlog', 'messages'] as const;

export async function realm(name: string, options: RealmCommandOptions): Promise<void> {
  const nats = options.nats === undefined ? {} : JSON.parse(readFileSync(options.nats, 'utf8'));
  const stats = await inspectRealm({ realm: name, servers: options.servers.split(','), nats });
  const members = stats.members.map(({ name: shard, state, load }) => [
    shard,
    state,
    ...LOAD.map((figure) => (load === undefined ? '' : formatCount(load[figure]))),
  ]);
  const land = stats.land.map(({ space, owner, minX, minY, maxX, maxY }) =>
    [space, owner, minX, minY, maxX, maxY].map(String),
  );
  report(options, stats, [
    ...alignColumns([['shard', 'state', ...LOAD], ...members]),
    '',
    ...alignColumns([['space', 'owner', 'minX', 'minY', 'maxX', 'maxY'], ...land, ['(any other)', stats.defaultOwner]]),
  ]);
}
