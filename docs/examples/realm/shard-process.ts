// One shard in a process of its own. Its arguments are its name and the address of NATS.

import { giveUp, onStop } from '../ws-server/process.js';
import { runShard, type ShardName } from './shard.js';

const [name, servers] = process.argv.slice(2);
onStop(await runShard(name as ShardName, { realm: 'meadow', servers }).catch(giveUp));
process.send?.('running');
