import { expect, test } from 'vitest';
import { empty, idleBytes } from './memory.js';
import { sceneOf, startSimulation } from './run.js';

for (const seed of [0, 1, 3]) {
  test(`an emptied world has lost no byte to its past: seed ${seed}, ${sceneOf(seed).name}`, async () => {
    const { simulation, play } = await startSimulation({ seed });
    const before = await idleBytes(simulation);
    await play(300);
    await empty(simulation);
    expect(await idleBytes(simulation)).toBe(before);
  });
}
