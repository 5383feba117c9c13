import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openSite, skipBrowserTests } from '../support/browser.js';
import { times } from '../support/lists.js';
import { createTown } from './mirror.js';

const dist = new URL('../../dist/', import.meta.url);
const filesIn = (folder: string) => readdirSync(new URL(folder, dist)).map((name) => `${folder}/${name}`);
const paths = [...filesIn('storage/base'), ...filesIn('src/replica'), ...filesIn('query/interest/wire')];
const modules = new Map(paths.map((path) => [`/${path}`, readFileSync(new URL(path, dist))]));

test.skipIf(skipBrowserTests)(
  'a browser loads the replica straight from dist, and mirrors a view',
  { timeout: 60_000 },
  async () => {
    const { npcs, client, step } = createTown(50);
    const packets = times(3, (tick) => {
      step();
      npcs.set(1, 'name', `竜 ${tick}`);
      return [...client.sync()];
    });
    const html = `<script type="module">
    import { Replica } from '/src/replica/index.js';
    const replica = new Replica();
    for (const packet of ${JSON.stringify(packets)}) replica.apply(Uint8Array.from(packet).buffer);
    window.entities = [...replica];
  </script>`;
    const page = await openSite(({ url = '' }, response) => {
      response.setHeader('content-type', modules.has(url) ? 'text/javascript' : 'text/html');
      response.end(modules.get(url) ?? html);
    });
    expect(await page.evaluate('window.entities')).toEqual([...client.replica]);
  },
);
