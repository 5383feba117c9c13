import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { promisify } from 'node:util';
import { Kvm } from '@nats-io/kv';
import { connect as connectToNats } from '@nats-io/transport-node';
import { connectGateway, inspectRealm } from 'hinterland/shards';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasNatsServer, startNatsServer } from '../../docs/examples/realm/nats-server.js';
import { temporaryDirectory } from '../persistence/support.js';
import { pause, refuses, saved, TestRealm } from './support.js';

type Server = Awaited<ReturnType<typeof startNatsServer>>;

/** Nothing exists yet at the path of a temporary directory. */
const temporaryFile = temporaryDirectory;
const portOf = ({ address }: Server) => Number(address.split(':')[1]);

async function stop(server: Server): Promise<void> {
  server.process.kill('SIGKILL');
  await once(server.process, 'exit');
}

async function listen(server = createServer()) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function freeAddress(): Promise<string> {
  const { server, address } = await listen();
  await once(server.close(), 'close');
  return address;
}

/** The address of a relay to a server, which names another version in each of the server's greetings. */
async function posingAs(version: string, server: Server): Promise<string> {
  const relay = createServer((client) => {
    const upstream = connect(portOf(server), '127.0.0.1');
    client.on('error', () => upstream.destroy()).pipe(upstream);
    upstream.on('error', () => client.destroy());
    upstream.setEncoding('latin1').on('data', (text: string) => {
      client.write(text.replace(/^(INFO .*"version":)"[^"]*"/gm, `$1"${version}"`), 'latin1');
    });
  });
  return (await listen(relay)).address;
}

/** A certificate for localhost that signs itself. */
function makeCertificate() {
  const [certFile, keyFile] = [temporaryFile(), temporaryFile()];
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext';
  const names = 'subjectAltName=DNS:localhost,IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), names, '-out', certFile, '-keyout', keyFile], { stdio: 'ignore' });
  return { certFile, keyFile };
}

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
    await stop(server);
    const id = west.units.spawn({ x: 500, y: 0, name: 'n'.repeat(3e6) });
    await realm.tick(5);
    await start(jetStream(), portOf(server));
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
    await stop(plain);
    await refuses(new TestRealm({ servers: plain.address }).join('west', {}, world), 'REALM_UNAVAILABLE');
    const where = { servers: guarded.address, nats: { token: 'sesame' } };
    await refuses(inspectRealm({ ...where, realm: 'test' }), 'REALM_UNAVAILABLE');
    const { shard } = await new TestRealm(where).join('west', {}, world);
    expect(shard.stats()).toMatchObject({ isConnected: true, defaultOwner: 'west' });
  });

  test('TLS passes through, with certificates both ways', async () => {
    const [own, stranger] = [makeCertificate(), makeCertificate()];
    const flags = ['--tlsverify', '--tlscert', own.certFile, '--tlskey', own.keyFile, '--tlscacert', own.certFile];
    const { address: servers } = await start([...jetStream(), ...flags]);
    const world = await saved();
    const [trustsAnother, isUnknown] = [
      { ...own, caFile: stranger.certFile },
      { ...stranger, caFile: own.certFile },
    ];
    for (const nats of [{}, { tls: trustsAnother }, { tls: isUnknown, timeout: 2000 }])
      await refuses(new TestRealm({ servers, nats }).join('west', {}, world), 'REALM_UNAVAILABLE');

    const where = { servers, nats: { tls: { ...own, caFile: own.certFile } } };
    const realm = new TestRealm(where);
    const heard: unknown[] = [];
    const { west, east } = await realm.pair({ onMessage: (_, message) => heard.push(message) }, [world, await saved()]);
    const id = west.units.spawn({ x: 500, y: 0 });
    await realm.until(() => east.shard.owns(id));
    const gateway = await connectGateway({ ...where, realm: 'test' });
    onTestFinished(() => gateway.close());
    gateway.send(id, 'hello');
    await realm.until(() => heard.length > 0);
    expect(heard).toEqual(['hello']);
  });

  test('a shard that asks for TLS refuses a server without it', async () => {
    const { address: servers } = await start(jetStream());
    const nats = { tls: { caFile: makeCertificate().certFile } };
    await refuses(new TestRealm({ servers, nats }).join('west', {}, await saved()), 'REALM_UNAVAILABLE');
  });

  test('an old server is refused, and so is a replicated bucket on one where two writers can win', async () => {
    const routes = [`nats://${await freeAddress()}`, `nats://${await freeAddress()}`];
    const clustered = (at: number) =>
      `-n n${at} --cluster_name c --no_advertise --cluster ${routes[at]} --routes ${routes[1 - at]}`;
    const [server] = await Promise.all([0, 1].map((at) => start([...jetStream(), ...clustered(at).split(' ')])));
    const admin = await connectToNats({ servers: server.address });
    onTestFinished(() => admin.close());
    // It fails until the two servers have chosen a leader.
    await vi.waitFor(() => new Kvm(admin).create('hinterland-test', { replicas: 2 }), {
      timeout: 60_000,
      interval: 200,
    });

    const join = async (version: string, realm = 'test') =>
      new TestRealm({ servers: await posingAs(version, server) }).join('west', { realm }, await saved());
    const refusal = (message: RegExp) => ({ code: 'UNSAFE_SERVER', message: expect.stringMatching(message) });
    await expect(join('2.8.4', 'single')).rejects.toMatchObject(refusal(/2\.9\.0 or later/));
    await expect(join('2.9.20')).rejects.toMatchObject(refusal(/two writers/));
    expect((await join('2.9.20', 'single')).shard.ownerAt(0, 0)).toBe('west');
    expect((await join('2.10.1')).shard.ownerAt(0, 0)).toBe('west');
  }, 120_000);

  test('of shards that start together, one creates the bucket', async () => {
    const { address: servers } = await start(jetStream());
    const admin = await connectToNats({ servers });
    onTestFinished(() => admin.close());
    const creations = admin.subscribe('$JS.API.STREAM.CREATE.>');
    await admin.flush();
    const realm = new TestRealm({ servers });
    const worlds = [await saved(), await saved(), await saved()];
    const [{ shard }] = await Promise.all(worlds.map((world, at) => realm.join(`shard-${at}`, {}, world)));
    await realm.until(() => shard.stats().members.length === 3);
    expect(creations.getReceived()).toBe(1);
  });

  test('a server that cannot store the realm is refused with its own reason', async () => {
    const { address: servers } = await start(jetStream());
    const admin = await connectToNats({ servers });
    onTestFinished(() => admin.close());
    await new Kvm(admin).create('hinterland-test', { maxValueSize: 64 });
    await expect(new TestRealm({ servers }).join('west', {}, await saved())).rejects.toMatchObject({
      code: 'REALM_UNAVAILABLE',
      message: expect.stringMatching(/size exceeds/),
    });
  });

  test('a realm outlives a server that comes back with the wrong token, and then with smaller messages', async () => {
    const first = await start([...jetStream(), '--auth', 'sesame']);
    const realm = new TestRealm({ servers: first.address, nats: { token: 'sesame', reconnectTimeWait: 20 } });
    const { west, east } = await realm.pair({}, [await saved(), await saved()]);
    await stop(first);
    const second = await start([...jetStream(), '--auth', 'barley'], portOf(first));
    await pause(1000);
    await stop(second);
    const config = temporaryFile();
    writeFileSync(config, 'max_payload: 65536');
    await start([...jetStream(), '--auth', 'sesame', '-c', config], portOf(first));
    const id = west.units.spawn({ x: 500, y: 0, name: 'n'.repeat(2e5) });
    await realm.until(() => east.shard.owns(id));
    expect(east.units.get(id, 'name')).toHaveLength(2e5);
  });
});
