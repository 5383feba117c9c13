// The page's requests: their parameters, checked, and their answers.

import { HinterlandError, type Space, type World } from '../index.js';
import { Density } from './density.js';
import { boundsOf, frameOf, probeOf } from './drawings.js';
import { detailsOf, matchesOf, pick } from './entities.js';
import { findIds } from './find.js';
import { observersOf } from './observers.js';
import type { Box, Summary } from './page/protocol.js';
import { realmOf, type ViewedShard } from './realm.js';
import { Sweep } from './sweep.js';

/** What the viewer shows. */
export interface Subject extends Pick<Summary, 'title' | 'file'> {
  readonly world: World;
  readonly shard?: ViewedShard;
}

const MAX_BINS_PER_SIDE = 1024;
const MAX_LISTED_SPACES = 500;

function summaryOf({ world, shard, title, file }: Subject, chosen: Space | undefined): Summary {
  const tables = world.tables.map(({ name, schema, size }) => ({ name, shape: schema.shape, size }));
  const listed = world.spaces.filter((space, at) => at < MAX_LISTED_SPACES || space === chosen);
  const realm = shard && chosen && realmOf(shard, chosen.name);
  return {
    title,
    file,
    realm,
    cellSize: world.cellSize,
    tables,
    spaces: listed.map(({ name, size }) => ({ name, size })),
  };
}

/** The answer to a request, or `undefined` if there is no such path. */
export function answer(subject: Subject, { pathname, searchParams }: URL, signal: AbortSignal): unknown {
  const number = (name: string, fallback = Number.NaN): number => {
    const value = Number(searchParams.get(name) || fallback);
    if (Number.isFinite(value)) return value;
    throw new HinterlandError('INVALID_QUERY', `the parameter ${name} must be a finite number`);
  };
  const box = (prefix = ''): Box => {
    const [minX, minY, maxX, maxY] = ['minX', 'minY', 'maxX', 'maxY'].map((side) => number(prefix + side));
    return { minX, minY, maxX, maxY };
  };
  const bins = (name: string): number => Math.min(Math.max(Math.round(number(name, 1)), 1), MAX_BINS_PER_SIDE);
  // A query's hits are counted into bins over the view, which may show only a part of the query.
  const density = (): Density =>
    new Density(box(searchParams.has('view.minX') ? 'view.' : ''), bins('width'), bins('height'));

  const { world, shard } = subject;
  const isGhost = (id: number): boolean => shard !== undefined && !shard.owns(id);
  const { tables } = world;
  // `world.space` would declare a space that is missing.
  const spaceName = searchParams.get('space') ?? 'main';
  const space = world.spaces.find(({ name }) => name === spaceName);
  if (pathname === '/api/world') return summaryOf(subject, space);
  if (pathname === '/api/find') return matchesOf(world, findIds(world, tables, searchParams.get('text') ?? ''));
  if (pathname === '/api/entity') {
    const details = detailsOf(world, number('id'));
    return details && { ...details, isGhost: isGhost(details.id) };
  }
  if (space === undefined) throw new HinterlandError('INVALID_QUERY', `There is no space “${spaceName}” now.`);

  const hidden = searchParams.getAll('hide');
  const cursor = world.query({ space, tables: tables.filter(({ name }) => !hidden.includes(name)) });
  switch (pathname) {
    case '/api/bounds':
      return boundsOf(cursor, signal);
    case '/api/frame':
      return frameOf(new Sweep(cursor, box(), signal), tables, density(), isGhost);
    case '/api/probe':
      return probeOf(new Sweep(cursor, box(), signal), tables, density());
    case '/api/pick':
      return matchesOf(world, pick(cursor, number('x'), number('y'), number('radius')));
    case '/api/observers':
      return observersOf(world, space, { x: number('x'), y: number('y') }, number('chosen', 0));
    default:
      return undefined;
  }
}
