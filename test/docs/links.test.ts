import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import Slugger from 'github-slugger';
import { expect, test } from 'vitest';
import { checkout, pages, read, tokensOf } from './pages.js';

function relativeLinksOf(page: string): { path: string; anchor: string | undefined }[] {
  return tokensOf(page)
    .flatMap((token) => (token.type === 'link' || token.type === 'image' ? [token.href as string] : []))
    .filter((href) => !URL.canParse(href))
    .map((href) => {
      const [path, anchor] = href.split('#');
      return { path: path === '' ? page : join(dirname(page), path), anchor };
    });
}

function anchorsOf(page: string): string[] {
  const slugger = new Slugger();
  return tokensOf(page).flatMap((token) => (token.type === 'heading' ? [slugger.slug(token.text)] : []));
}

test.for(pages)('every relative link in %s leads to a file, and to a heading if it names one', (page) => {
  const broken = relativeLinksOf(page).filter(
    ({ path, anchor }) =>
      !existsSync(join(checkout, path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('every relative link leads to a file that the package holds', () => {
  const packed: string[] = ['README.md', ...JSON.parse(read('package.json')).files];
  const isPacked = (path: string) => packed.some((entry) => path === entry || path.startsWith(entry + sep));
  const links = pages.filter(isPacked).flatMap(relativeLinksOf);
  expect(links.map(({ path }) => path).filter((path) => !isPacked(path))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = relativeLinksOf('README.md').map(({ path }) => path);
  expect(pages.filter((page) => dirname(page) === 'docs' && !linked.includes(page))).toEqual([]);
});
