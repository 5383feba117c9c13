import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test('the examples compile as strict TypeScript against the published types', () => {
  const examples = join(import.meta.dirname, '../../docs/examples');
  const { status, stdout } = spawnSync('npx', ['--no', '--', 'tsc', '-p', examples], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
