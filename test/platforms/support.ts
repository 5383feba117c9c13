import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

export const checkout = join(import.meta.dirname, '../..');
export const tools = join(import.meta.dirname, 'tools/node_modules');
export const newestNode = join(tools, 'node/bin/node');

/** `npm ci --prefix test/platforms/tools` installs them. In CI nothing is skipped, so missing tools fail there. */
export const skipToolTests = !existsSync(tools) && process.env.CI !== 'true';

/** A user's project outside the checkout, with the files of programs/ and a copy of the package. */
export class Project {
  private readonly scratch = mkdtempSync(join(tmpdir(), 'hinterland-platforms-'));
  readonly directory = join(this.scratch, 'project');

  constructor() {
    afterAll(() => rmSync(this.scratch, { recursive: true }));
    cpSync(join(import.meta.dirname, 'programs'), this.directory, { recursive: true });
    for (const name of ['package.json', 'dist/src', 'dist/query', 'dist/storage'])
      cpSync(join(checkout, name), join(this.directory, 'node_modules/hinterland', name), { recursive: true });
    symlinkSync(join(checkout, 'node_modules'), join(this.scratch, 'node_modules'), 'junction');
    this.write('package.json', '{ "type": "module" }');
  }

  write(name: string, content: string) {
    writeFileSync(join(this.directory, name), content);
  }

  run(command: string, ...args: string[]) {
    const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(this.scratch, 'deno') };
    return execFileSync(command, args, { cwd: this.directory, env, encoding: 'utf8', stdio: 'pipe' });
  }
}
