import { once } from 'node:events';
import { request } from 'node:http';
import { World } from 'hinterland';
import { serveViewer } from 'hinterland/viewer';
import { startWorkers } from 'hinterland/workers';
import { expect, onTestFinished, test } from 'vitest';
import { Random } from '../support/random.js';

async function serve(world: World) {
  const { url, close } = await serveViewer(world);
  onTestFinished(close);
  const ask = async (path: string, parameters: object = {}) =>
    (await fetch(`${url}api/${path}?${new URLSearchParams(Object.entries(parameters))}`)).json();
  return { url, ask };
}

/** Scattered points, a pile on one spot, and boxes of every size. */
function crowdedWorld() {
  const random = new Random(3);
  const world = new World({ cellSize: 16 });
  const column = (count: number) => Float64Array.from({ length: count }, () => random.integer(-500, 500));
  const points = world.table('point', { shape: 'circle' });
  points.spawnMany({ x: column(60_000), y: column(60_000), radius: 1 });
  points.spawnMany({ x: new Float64Array(40_000), y: 0 });
  const [minX, minY] = [column(3000), column(3000)];
  const grow = (min: number) => min + 2 ** random.integer(0, 11);
  world.table('zone', { shape: 'box' }).spawnMany({ minX, minY, maxX: minX.map(grow), maxY: minY.map(grow) });
  return world;
}

const bytesOf = (base64: string) => new Uint8Array(Buffer.from(base64, 'base64')).buffer;

test('a probe counts exactly what one query of its box hits and reads', async () => {
  const world = crowdedWorld();
  const { ask } = await serve(world);
  const random = new Random(4);
  for (let round = 0; round < 30; round++) {
    const [minX, minY] = [random.integer(-600, 400), random.integer(-600, 400)];
    const [maxX, maxY] = [minX + 2 ** random.integer(0, 11), minY + 2 ** random.integer(0, 11)];
    const aim = () => world.query().box(minX, minY, maxX, maxY);
    const expected = { hitCount: aim().count(), clusterCount: 0, candidateCount: 0 };
    for (const cursor = aim(); cursor.moveNextCluster(); expected.clusterCount++)
      expected.candidateCount += cursor.cluster.count;
    expect(await ask('probe', { minX, minY, maxX, maxY })).toMatchObject(expected);
  }
});

test('a density picture counts each entity of the shown tables once, in its bin', async () => {
  const world = crowdedWorld();
  const { ask } = await serve(world);
  const frame = await ask('frame', { minX: -512, minY: -512, maxX: 512, maxY: 512, width: 4, height: 4, hide: 'zone' });
  const expected = new Uint16Array(16);
  const bin = (value: unknown) => (Number(value) + 512) >> 8;
  const [points] = world.tables;
  for (const id of points) expected[bin(points.get(id, 'y')) * 4 + bin(points.get(id, 'x'))]++;
  expect(frame.count).toBe(100_000);
  expect(new Uint16Array(bytesOf(frame.density.counts))).toEqual(expected);
});

test('a world too large to count is pictured from its clusters, with its large bodies', async () => {
  const world = new World();
  world.table('zone', { shape: 'box' }).spawn({ minX: 0, minY: 0, maxX: 200, maxY: 9 });
  const x = new Float64Array(1_600_000).map((_, row) => (row % 1600) + 0.5);
  world.table('point', { shape: 'circle' }).spawnMany({ x, y: x.map((_, row) => row / 1600) });
  const frame = await (await serve(world)).ask('frame', {
    minX: -50,
    minY: -50,
    maxX: 1650,
    maxY: 1050,
    width: 40,
    height: 40,
  });
  expect(frame).toMatchObject({ count: 1_600_001, isEstimate: true });
  expect([...new Float64Array(bytesOf(frame.bodies))]).toEqual([0, 0, 0, 200, 9]);
  expect(new Uint16Array(bytesOf(frame.density.counts)).reduce((a, b) => a + b)).toBe(1_600_001);
});

test('a density picture comes with the largest bodies', async () => {
  const world = crowdedWorld();
  const frame = await (await serve(world)).ask('frame', { minX: -512, minY: -512, maxX: 512, maxY: 512, width: 512 });
  const [, zones] = world.tables;
  const extentOf = (minX: number, minY: number, maxX: number, maxY: number) => Math.max(maxX - minX, maxY - minY);
  const sidesOf = (id: number) => ['minX', 'minY', 'maxX', 'maxY'].map((side) => zones.get(id, side));
  const all = [...zones].map((id) => extentOf(...(sidesOf(id) as [number, number, number, number])));
  const items = new Float64Array(bytesOf(frame.bodies));
  const sent = Array.from({ length: items.length / 5 }, (_, at) =>
    extentOf(items[at * 5 + 1], items[at * 5 + 2], items[at * 5 + 3], items[at * 5 + 4]),
  );
  expect(sent).toEqual(all.sort((a, b) => b - a).slice(0, 2000));
});

test('observers that were never polled, or live on a worker, show what they would see', async () => {
  const world = new World();
  const points = world.table('point', { shape: 'circle' });
  const ids = [0, 1, 2, 3, 50, 51].map((x) => points.spawn({ x, y: 0 }));
  const workers = await startWorkers(world, { threads: 1 });
  onTestFinished(() => workers.close());
  const observers = [
    world.observe({ box: [0.5, -1, 2.5, 1] }),
    world.observe({ follow: ids[3], radius: Infinity }),
    workers.observe({ follow: ids[0], radius: 1, eyes: [ids[4]], hide: [ids[5]] }),
  ];
  world.despawn(ids[3]);
  const { ask } = await serve(world);
  const sights = [];
  for (const chosen of [1, 2, 3]) sights.push((await ask('observers', { x: 0, y: 0, chosen })).sight);
  expect(sights.map(({ count, ranges }) => [count, ranges.length])).toEqual([
    [2, 1],
    [5, 0],
    [3, 2],
  ]);
  expect((await ask('observers', { x: 0, y: 0 })).count).toBe(observers.length);
});

test('the program ticks in the middle of a large read, and the read changes nothing', async () => {
  const world = crowdedWorld();
  const { ask } = await serve(world);
  world.tables[0].spawnMany({ x: new Float64Array(1e6).map((_, row) => row / 2000), y: 9 });
  const before = world.hash();
  const hitsAtTicks = new Set<number>();
  const loop = setInterval(() => {
    world.tick();
    hitsAtTicks.add(world.stats().hits);
  });
  const frame = await ask('frame', { minX: -600, minY: -600, maxX: 600, maxY: 600, width: 99, height: 99 });
  clearInterval(loop);
  hitsAtTicks.delete(0);
  hitsAtTicks.delete(world.stats().hits);
  expect(hitsAtTicks.size).toBeGreaterThan(0);
  expect(frame.density).toBeDefined();
  expect(world.hash()).toBe(before);
});

test('it answers only reads that are addressed to loopback', async () => {
  const { url } = await serve(new World());
  const statusOf = async (path: string, options: object = {}) => {
    const [response] = await once(
      request(url, { path: new URL(url).pathname.slice(0, -1) + path, ...options }).end(),
      'response',
    );
    return response.resume().statusCode;
  };
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  expect(await statusOf('/api/world', { headers: { host: 'localhost:8000' } })).toBe(200);
  expect(await statusOf('/api/world', { headers: { host: 'localhost.example.test' } })).toBe(403);
  expect(await statusOf('/api/world', { headers: { 'sec-fetch-site': 'cross-site' } })).toBe(403);
  expect(await statusOf('/api/world', { method: 'POST' })).toBe(405);
  expect(await statusOf('/../index.js')).toBe(403);
  expect(await statusOf('/index.js')).toBe(404);
  expect(await statusOf('/api/probe?minX=wide')).toBe(400);
});

test('it shows nothing to someone who knows only the port', async () => {
  const world = new World();
  world.table('account', { shape: 'circle', fields: { email: 'string' } }).spawn({ x: 0, y: 0, email: 'a@b.test' });
  const [mine, other] = [await serve(world), await serve(world)];
  const { origin, pathname } = new URL(mine.url);
  expect(await mine.ask('entity', { id: 1 })).toMatchObject({ table: 'account' });
  for (const start of ['/', new URL(other.url).pathname, `${pathname.slice(0, -2)}/`]) {
    for (const path of ['', 'api/world', 'api/entity?id=1']) {
      const response = await fetch(origin + start + path);
      expect([response.status, await response.text()]).toEqual([403, expect.stringContaining('whole address')]);
    }
  }
});

test('a port that is taken, and bad options, are refused', async () => {
  const world = new World();
  const port = Number(new URL((await serve(world)).url).port);
  await expect(serveViewer(world, { port })).rejects.toThrow(`cannot use port ${port}`);
  for (const options of [{ host: 'any' }, null, 8080]) {
    await expect(serveViewer(world, options as object)).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  }
});
