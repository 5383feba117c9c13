import { once } from 'node:events';
import { renameSync, utimesSync } from 'node:fs';
import type { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { Shell } from '../cli/support.js';
import { skipBrowserTests } from '../support/browser.js';
import { textOf, useBrowser } from './support.js';

const withRocks = (count: number) => (world: World) =>
  world.table('rock', { shape: 'circle' }).spawnMany({ x: new Float64Array(count), y: 0 });

describe.skipIf(skipBrowserTests)('hinterland view in a browser', () => {
  const browser = useBrowser();

  async function view() {
    const shell = new Shell();
    await shell.create('world', withRocks(3));
    const program = shell.start('view world --json');
    const page = await browser.visit(JSON.parse(await once(program.stdout, 'data').then(String)).url);
    await textOf(page, '#status').toBe('3 in view');
    return { shell, program, page };
  }

  test.skipIf(process.platform === 'win32')('it tells of a paused program, and resumes with it', async () => {
    const { program, page } = await view();
    program.kill('SIGSTOP');
    await textOf(page, '#error').toMatch(/^No answer for [3-9] s\. The program is paused/);
    await textOf(page, '#age').toMatch(/^Read [3-9] s ago/);
    program.kill('SIGCONT');
    await textOf(page, '#error').toBe('');
    // The next round must not wait ten times as long as the pause.
    await page.waitForResponse(/api\/frame/, { timeout: 20_000 });
    program.kill();
    await textOf(page, '#error').toBe('The server is not answering.');
  });

  test('it shows how old the checkpoint is, and follows a directory that is replaced', async () => {
    const { shell, page } = await view();
    await shell.create('other', withRocks(5));
    const earlier = new Date(Date.now() - 3.5 * 3_600_000);
    utimesSync(shell.path('other/world.mdb'), earlier, earlier);
    renameSync(shell.path('world'), shell.path('old'));
    await textOf(page, '#error').toMatch(/^Waiting for the world: there is no world in/);
    renameSync(shell.path('other'), shell.path('world'));
    await textOf(page, '#status').toBe('5 in view');
    await textOf(page, '#error').toContain('was replaced');
    expect(await page.textContent('#age')).toContain('saved 3 h ago');

    renameSync(shell.path('world'), shell.path('other'));
    renameSync(shell.path('old'), shell.path('world'));
    await textOf(page, '#status').toBe('3 in view');
  });
});
