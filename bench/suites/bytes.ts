import { World } from 'hinterland';
import { heldBytes } from '../harness/heap.js';
import { formatValue } from '../harness/rows.js';
import type { Bench, Suite } from '../harness/suite.js';
import type { Crowd } from '../workload/crowd.js';
import { CELL_SIZE } from '../workload/settings.js';

/** Reports the larger of what the process gained and what the world says that it uses. */
async function reportBytes(bench: Bench, id: 'denseBytes' | 'loneBytes', { size, x, y, radius }: Crowd): Promise<void> {
  const before = await heldBytes();
  const world = new World();
  world.table('body', { shape: 'circle' }).spawnMany({ x, y, radius });
  world.tick();
  const after = await heldBytes();
  const { usedBytes, reservedBytes } = world.stats();
  const bytes = { used: usedBytes + after.js - before.js, resident: after.resident - before.resident };
  const parts = Object.entries({ ...bytes, reserved: reservedBytes });
  const details = parts.map(([name, total]) => `${name} ${formatValue(total / size, 'bytes')}`).join(', ');
  bench.report(id, Math.max(bytes.used, bytes.resident) / size, '', details);
}

function onePerCell(crowd: Crowd): Crowd {
  const cellsPerRow = Math.ceil(Math.sqrt(crowd.size));
  const x = crowd.x.map((_, i) => ((i % cellsPerRow) + 0.5) * CELL_SIZE);
  const y = crowd.y.map((_, i) => (Math.floor(i / cellsPerRow) + 0.5) * CELL_SIZE);
  return { ...crowd, x, y };
}

export const suite: Suite = {
  fixedSize: 1e6,
  async run(bench) {
    await reportBytes(bench, 'denseBytes', bench.crowd());
    await reportBytes(bench, 'loneBytes', onePerCell(bench.crowd()));
  },
};
