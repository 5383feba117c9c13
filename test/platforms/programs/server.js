// Uses each part of the package that needs more than JavaScript and WebAssembly.

import { mkdtempSync } from 'node:fs';
import { World } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { serveViewer } from 'hinterland/viewer';
import { startWorkers } from 'hinterland/workers';

function plant(world) {
  world.table('tree', { shape: 'circle' }).spawnMany({ x: [0, 3, 900], y: 4 });
  return world;
}

export async function save() {
  const path = mkdtempSync('world-');
  const writer = plant(await openWorld(path));
  const secondWriter = await openWorld(path).catch(({ code }) => code);
  await writer.close();
  const reopened = await openWorld(path);
  const hits = reopened.query().circle(0, 0, 5).toArray();
  await reopened.close();
  return { secondWriter, hits };
}

export async function share() {
  const world = plant(new World());
  const workers = await startWorkers(world, { threads: 1, tasks: 'tasks.js' });
  const [hits] = await world.share(() => workers.run('near', 5));
  await workers.close();
  return hits;
}

export async function view() {
  const viewer = await serveViewer(plant(new World()));
  const script = await (await fetch(`${viewer.url}main.js`)).text();
  await viewer.close();
  return script.includes('canvas');
}
