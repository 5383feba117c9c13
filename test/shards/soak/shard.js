// One shard of the kill soak. Its traders cross borders and pay each other until it is killed or told to rest.
// It is plain JavaScript, so that it starts quickly.

import { openWorld } from 'hinterland/lmdb';
import { joinRealm } from 'hinterland/shards';

const [servers, path, name, plan] = process.argv.slice(2);
const { traders: count, width, land } = JSON.parse(plan);
const pick = (limit) => Math.floor(Math.random() * limit);

const world = await openWorld(path, { cellSize: 16, checkpointInterval: 100 });
const traders = world.table('trader', { shape: 'circle', fields: { gold: 'i32', vx: 'f32', heard: 'string' } });
const receipts = world.table('receipt', { shape: 'circle', fields: { by: 'string' } });

function onMessage(id, { from, serial, amount }) {
  const { gold, heard } = traders.get(id);
  const serials = JSON.parse(heard || '{}');
  if (serial !== (serials[from] ?? 0) + 1) throw new Error(`payment ${serial} from ${from} to ${id} is out of turn`);
  traders.set(id, { gold: gold + amount, heard: JSON.stringify({ ...serials, [from]: serial }) });
}

function onUndeliverable(id) {
  throw new Error(`trader ${id} is said to be dead`);
}

const shard = await joinRealm(world, {
  servers,
  realm: 'soak',
  name,
  border: 8,
  onMessage,
  onUndeliverable,
  timeout: 60_000,
});
if (world.meta.get('isSetUp') === undefined) {
  if (land !== undefined) await shard.claim({ minX: land[0], minY: -Infinity, maxX: land[1], maxY: Infinity });
  else for (let at = 0; at < count; at++) traders.spawn({ x: pick(width), y: at, vx: pick(9) - 4.5, gold: 100 });
  world.meta.set('isSetUp', true);
  await world.checkpoint();
}

function addOne(key) {
  world.meta.set(key, (world.meta.get(key) ?? 0) + 1);
  return world.meta.get(key);
}

function play() {
  traders.update(['x', 'vx'], ({ count: rows, x, vx }) => {
    for (let row = 0; row < rows; row++) x[row] = (x[row] + vx[row] + width) % width;
  });
  for (const id of [...traders].filter(() => pick(40) === 0)) {
    const [to, amount] = [1 + pick(count), 1 + pick(9)];
    traders.set(id, 'gold', traders.get(id, 'gold') - amount);
    shard.send(to, { from: name, serial: addOne(`paid/${to}`), amount });
  }
  if (pick(4) > 0) return;
  addOne('receipts');
  process.send({ issued: receipts.spawn({ x: pick(width), y: -100, by: name }) });
}

let isPlaying = true;
setInterval(() => {
  if (isPlaying) play();
  world.tick();
}, 20);
process.on('disconnect', () => process.exit());
process.on('message', () => {
  isPlaying = false;
  const { backlog, messages } = shard.stats();
  const state = {
    traders: [...traders].map((id) => traders.get(id)),
    receipts: [...receipts],
    meta: world.meta.entries(),
  };
  process.send({ report: { isBusy: backlog + messages > 0, ...state } });
});
process.send({ isReady: true });
