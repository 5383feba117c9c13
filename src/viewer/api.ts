// The page's requests: their parameters, checked, and their answers.

import { HinterlandError, type World } from '../index.js';
import { boundsOf, detailsOf, frameOf, pick, probeOf } from './answers.js';
import type { Summary } from './page/protocol.js';
import { Sweep } from './sweep.js';

const MAX_BINS_PER_SIDE = 1024;

/** The answer to a request, or `undefined` if there is no such path. */
export function answer(world: World, title: string, url: URL, signal: AbortSignal): unknown {
  const { searchParams } = url;
  const number = (name: string): number => {
    const value = Number(searchParams.get(name) || Number.NaN);
    if (Number.isFinite(value)) return value;
    throw new HinterlandError('INVALID_QUERY', `the parameter ${name} must be a finite number`);
  };
  const bins = (name: string): number => Math.min(Math.max(Math.round(number(name)), 1), MAX_BINS_PER_SIDE);
  const { tables } = world;
  const hidden = searchParams.getAll('hide');
  const cursor = world.query({ tables: tables.filter(({ name }) => !hidden.includes(name)) });
  const sweep = (): Sweep => {
    const box = { minX: number('minX'), minY: number('minY'), maxX: number('maxX'), maxY: number('maxY') };
    return new Sweep(cursor, box, signal);
  };

  switch (url.pathname) {
    case '/api/world':
      return {
        title,
        cellSize: world.cellSize,
        tables: tables.map(({ name, schema, size }) => ({ name, shape: schema.shape, size })),
      } satisfies Summary;
    case '/api/bounds':
      return boundsOf(cursor, signal);
    case '/api/frame':
      return frameOf(sweep(), tables, bins('width'), bins('height'));
    case '/api/probe':
      return probeOf(sweep(), tables);
    case '/api/entity':
      return detailsOf(
        world,
        searchParams.has('id') ? number('id') : (pick(cursor, number('x'), number('y'), number('reach')) ?? 0),
      );
    default:
      return undefined;
  }
}
