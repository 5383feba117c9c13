import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { promisify } from 'node:util';
import { World } from 'hinterland';
import { inspectRealm, joinRealm } from 'hinterland/shards';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasNatsServer, startNatsServer } from '../../docs/examples/realm/nats-server.js';
import { open, temporaryDirectory } from '../persistence/support.js';
import { TestRealm, UNIT, withCode } from './support.js';

const saved = (path = temporaryDirectory()) => open(path, { cellSize: 64 });
const refuses = (joining: Promise<unknown>, code: string) => expect(joining).rejects.toMatchObject(withCode(code));

test('a world that does not fit the realm is refused', async () => {
  const realm = new TestRealm();
  const { world, shard } = await realm.join('west');
  const [withTable, withEntity] = [new World({ cellSize: 64 }), new World({ cellSize: 64 })];
  withTable.table('more', { shape: 'box' });
  withEntity.table('unit', UNIT).spawn({ x: 0, y: 0 });
  await refuses(realm.join('east', {}, new World({ cellSize: 32 })), 'REALM_MISMATCH');
  await refuses(realm.join('east', {}, withTable), 'SCHEMA_MISMATCH');
  await refuses(realm.join('east', { version: 2 }, withTable), 'SCHEMA_MISMATCH');
  await refuses(realm.join('east', {}, withEntity), 'REALM_MISMATCH');
  await refuses(realm.join('west'), 'NAME_IN_USE');
  await refuses(realm.join('again', {}, world), 'INVALID_OPTION');
  await refuses(realm.join('east', { border: -1 }), 'INVALID_OPTION');
  await refuses(joinRealm(new World(), { realm: 'test', name: 'east' }), 'INVALID_OPTION');
  await shard.leave();
  await refuses(realm.join('east', { timeout: 50 }), 'REALM_UNAVAILABLE');
  await refuses(realm.join('renamed', {}, world), 'REALM_MISMATCH');
  world.table('more', { shape: 'box' });
  await realm.join('west', { version: 2 }, world);
  await refuses(realm.join('east'), 'SCHEMA_MISMATCH');
  await realm.join('east', { version: 2 }, withTable);
  expect(world.meta.entries()).toEqual([]);
});

test('a backup from before a hand-off is refused, and so is a copy of a running shard', async () => {
  const realm = new TestRealm();
  const [path, backup, copy] = [temporaryDirectory(), temporaryDirectory(), temporaryDirectory()];
  const world = await saved(path);
  const { west, east } = await realm.pair({}, [world, await saved()]);
  const id = west.units.spawn({ x: -500, y: 0 });
  await world.backup(backup);
  world.move(id, 500, 0);
  await realm.until(() => east.shard.owns(id) && west.shard.stats().backlog === 0);
  await world.checkpoint();
  cpSync(path, copy, { recursive: true });
  await refuses(realm.join('west', {}, await saved(copy)), 'NAME_IN_USE');
  realm.stopTicking(world);
  await world.close({ save: false });
  await refuses(realm.join('west', {}, await saved(backup)), 'STALE_SHARD');
  const again = await realm.join('west', {}, await saved(path));
  expect([again.world.size, again.shard.ownerAt(-1, 0)]).toEqual([0, 'west']);
});

describe.skipIf(!process.env.CI && !hasNatsServer())('on nats-server', () => {
  async function start(flags: string[], port?: number) {
    const server = await startNatsServer(flags, port);
    onTestFinished(() => void server.process.kill('SIGKILL'));
    return server;
  }
  const jetStream = () => ['-js', '-sd', temporaryDirectory()];

  test('a realm outlives a server that loses its data, and the command line shows it', async () => {
    const server = await start(jetStream());
    const where = { servers: server.address, realm: 'a.b *>' };
    const realm = new TestRealm(where);
    const { west, east } = await realm.pair({}, [await saved(), await saved()]);
    server.process.kill('SIGKILL');
    await once(server.process, 'exit');
    const id = west.units.spawn({ x: 500, y: 0, name: 'n'.repeat(3e6) });
    await realm.tick(5);
    await start(jetStream(), Number(server.address.split(':')[1]));
    await realm.until(() => east.shard.owns(id));
    await realm.join('north.*', {}, await saved());
    expect((await inspectRealm(where)).members.map(({ name, state }) => `${name} ${state}`)).toEqual([
      'east active',
      'north.* active',
      'west active',
    ]);
    const args = ['dist/src/cli/main.js', 'realm', where.realm, '--servers', where.servers];
    expect((await promisify(execFile)(process.execPath, args)).stdout).toMatch(
      /east +active +1 .*main +east +0 +-Infinity/s,
    );
  });

  test('credentials pass through, and a server that is missing or unfit is refused', async () => {
    const guarded = await start([...jetStream(), '--auth', 'sesame']);
    const plain = await start([]);
    const world = await saved();
    await refuses(new TestRealm({ servers: guarded.address }).join('west', {}, world), 'REALM_UNAVAILABLE');
    await refuses(new TestRealm({ servers: plain.address }).join('west', {}, world), 'UNSAFE_SERVER');
    await refuses(new TestRealm({ servers: plain.address }).join('west'), 'UNSUPPORTED');
    plain.process.kill('SIGKILL');
    await once(plain.process, 'exit');
    await refuses(new TestRealm({ servers: plain.address }).join('west', {}, world), 'REALM_UNAVAILABLE');
    const where = { servers: guarded.address, nats: { token: 'sesame' } };
    await refuses(inspectRealm({ ...where, realm: 'test' }), 'REALM_UNAVAILABLE');
    const { shard } = await new TestRealm(where).join('west', {}, world);
    expect(shard.stats()).toMatchObject({ isConnected: true, defaultOwner: 'west' });
  });
});
