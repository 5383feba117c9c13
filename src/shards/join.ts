import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { PlainData } from '../../storage/meta/meta.js';
import { World } from '../world/world.js';
import { Admission } from './admission.js';
import { Ledger } from './delivery/ledger.js';
import { Saver } from './delivery/saver.js';
import { Engine } from './engine.js';
import { checkShardOptions, type ShardOptions } from './options.js';
import { Wire } from './realm/wire.js';
import { Shard } from './shard.js';
import { connect, explainFailures } from './transport/connect.js';

const joining = new WeakSet<World>();

/**
 * Makes a world a shard of a realm, which it founds if it is the first. Declare every table before. From then on
 * `world.tick()` also takes in what has arrived, and sends what the neighbours need.
 */
export async function joinRealm<Message = PlainData>(
  world: World,
  options: ShardOptions<Message>,
): Promise<Shard<Message>> {
  if (!(world instanceof World)) fail('INVALID_OPTION', `joinRealm needs a world, got ${show(world)}`);
  const settings = checkShardOptions(options, world.cellSize);
  const { store } = world;
  if (store.realm !== undefined || joining.has(world))
    fail('INVALID_OPTION', 'this world is a shard already; leave() first');
  if (!store.isPersistent && options.servers !== undefined)
    fail('UNSUPPORTED', 'a shard on NATS needs a world from openWorld, or a restart would lose its land for good');
  store.checkNoTransaction('joinRealm');
  store.beginWrite();
  joining.add(world);
  let wire: Wire | undefined;
  try {
    wire = new Wire(await connect(settings), settings.name);
    const ledger = Ledger.of(world);
    const saver = new Saver(world, ledger);
    const charter = await explainFailures(new Admission(world, settings, wire, ledger, saver).run());
    const engine = new Engine(world, settings, wire, ledger, saver, charter);
    // Tells gateways of the new run.
    wire.broadcast('joined', null);
    return new Shard(engine);
  } catch (error) {
    await wire?.close();
    throw error;
  } finally {
    joining.delete(world);
  }
}
