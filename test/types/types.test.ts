import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('right usage compiles with no casts, and wrong field names and value types do not compile', () => {
  const { status, stdout } = spawnSync('npx', ['--no', '--', 'tsc', '-p', import.meta.dirname], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
