import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test.each(['docs/examples', 'bench/players'])('%s compiles as strict TypeScript on the published types', (folder) => {
  const project = join(import.meta.dirname, '../..', folder);
  const { status, stdout } = spawnSync('npx', ['--no', '--', 'tsc', '-p', project], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
