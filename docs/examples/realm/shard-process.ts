import { runShard, type ShardName } from './shard.js';

const [servers, name, folder] = process.argv.slice(2);
process.on('disconnect', () => process.exit());
await runShard({ realm: 'meadow', servers }, name as ShardName, folder);
process.send?.('ready');
