import { type Delivery, PLAIN_DELIVERY, type Rate } from '../../query/interest/packets/stream.js';
import type { Range } from '../../query/interest/view.js';
import { Filter } from '../../query/shapes/filter.js';
import { RoundedBox } from '../../query/shapes/rounded-box.js';
import { checkOptions, isList, isMask, isNumber } from '../../storage/base/checks.js';
import { checkOption } from '../../storage/base/option-checks.js';
import type { Audience } from '../../storage/schema/replication.js';
import type { SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import type { FilterOptions } from '../tables/query-options.js';
import { archetypesOf } from '../tables/table.js';

/** A distance within which an observer sees the entities that pass a filter. */
export interface RangeOptions extends FilterOptions {
  /** An entity enters when its body comes this near. */
  readonly radius: number;
  /** It stays until it is further than this; `radius` by default. */
  readonly leaveRadius?: number;
}

/** A trigger volume. It is 3D if it has both z bounds. */
export interface TriggerBox {
  readonly minX: number;
  readonly minY: number;
  readonly minZ?: number;
  readonly maxX: number;
  readonly maxY: number;
  readonly maxZ?: number;
}

/** The options of `world.observe`: a position or `follow`, with a `radius`; or else a `box`. */
export interface ObserverOptions extends Partial<RangeOptions> {
  /** The space that it looks in; 'main' by default. One that follows an entity goes where that goes. */
  readonly space?: SpaceRef;
  /** The x that it looks from. */
  readonly x?: number;
  /** The y that it looks from. */
  readonly y?: number;
  /** Makes the ranges spheres. */
  readonly z?: number;
  /** Looks from this entity's centre, and sees it too. If it dies, the observer stays where it last polled. */
  readonly follow?: number;
  /** In place of a position and a radius. A list is read as the arguments of `box` or `box3`. */
  readonly box?: TriggerBox | ArrayLike<number>;
  /** Further ranges, each with its own filter. The observer's `none` holds for them too. */
  readonly ranges?: readonly RangeOptions[];
  /** Ids that are seen whatever their distance and the filter. */
  readonly always?: Iterable<number>;
  /** The most that enter at one poll. The others wait, except `follow`, `always` and ids that were just visible. */
  readonly maxEnters?: number;
  /** Ids that are seen as `always` is, and whose `'owner'` and `'group'` fields its packets carry. */
  readonly owns?: Iterable<number>;
  /** Ids that are seen as `always` is, and whose `'group'` fields its packets carry. */
  readonly group?: Iterable<number>;
  /** Ids that are never seen, whatever the other options say. */
  readonly hide?: Iterable<number>;
  /** Further entities to look from, with the same ranges. A dead one sees nothing. */
  readonly eyes?: Iterable<number>;
  /** Packets carry the changes of far entities less often. */
  readonly rates?: readonly Rate[];
  /** No packet is larger, unless one entity or event alone is. What does not fit waits its turn. */
  readonly maxBytes?: number;
}

/** @internal */
export interface CheckedOptions {
  readonly options: ObserverOptions;
  readonly ranges: readonly Range[];
  /** `always`, `owns` and `group`, less what is hidden. */
  readonly always: ReadonlySet<number> | undefined;
  readonly hidden: ReadonlySet<number> | undefined;
  readonly eyes: readonly number[];
  readonly delivery: Delivery;
}

const RANGE_NAMES = ['radius', 'leaveRadius', 'tables', 'any', 'all', 'none'];
/** @internal The options that take any iterable of ids. */
export const ID_LIST_NAMES = ['always', 'owns', 'group', 'hide', 'eyes'] as const;
const OPTION_NAMES = [
  ...RANGE_NAMES,
  ...ID_LIST_NAMES,
  'space',
  'x',
  'y',
  'z',
  'follow',
  'box',
  'ranges',
  'maxEnters',
  'rates',
  'maxBytes',
];

type IdLists = Record<(typeof ID_LIST_NAMES)[number], readonly number[]>;

const NO_IDS: readonly number[] = [];
/** The header, the checksum and the start of a packet always fit in this. */
const LEAST_MAX_BYTES = 32;
/** A stream counts ticks in 32 bits. */
const MOST_TICKS = 2 ** 30;

const MAX_SHARED = 64;
const sharedRanges = new WeakMap<Store, Map<string, readonly Range[]>>();
let lastRates: readonly Rate[] = [];

function check(isValid: boolean, name: string, expected: string, value: unknown): void {
  checkOption(`observer: ${name}`, value, isValid, expected);
}

function isId(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) >= 1;
}

/** @internal */
export function checkPosition(x: unknown, y: unknown, z: unknown): void {
  if (Number.isFinite(x) && Number.isFinite(y) && (z === undefined || Number.isFinite(z))) return;
  check(false, 'its position', 'finite (or give follow or box)', z === undefined ? { x, y } : { x, y, z });
}

/** @internal A copy of the options that were given. It reads by name, since a spread would miss getters. */
export function givenOptions(options: ObserverOptions): ObserverOptions {
  checkOptions(options, OPTION_NAMES, 'observer');
  const given: Record<string, unknown> = {};
  for (const name of OPTION_NAMES) if (name in options) given[name] = options[name as keyof ObserverOptions];
  return given;
}

/**
 * @internal A change drops the options that it rules out: a box for a radius, `follow` for a position.
 * A position alone centres `presentBox` there.
 */
export function mergeOptions(
  present: ObserverOptions,
  options: ObserverOptions,
  presentBox?: RoundedBox,
): ObserverOptions {
  const change = givenOptions(options);
  const gives = (...names: (keyof ObserverOptions)[]): boolean => names.some((name) => change[name] !== undefined);
  if (gives('x', 'y', 'z')) {
    const { x, y, z } = change;
    check(!gives('box'), 'its position', 'left out when there is a box', { x, y, z });
    if (presentBox !== undefined && !gives('radius'))
      return { ...present, box: centeredAt(presentBox, change), ...change };
  }
  return {
    ...present,
    ...(gives('box') && { radius: undefined, leaveRadius: undefined, follow: undefined }),
    ...(gives('radius') && { box: undefined }),
    ...(gives('x', 'y') && { follow: undefined }),
    ...change,
  };
}

function centeredAt({ minX, minY, minZ, maxX, maxY, maxZ, is3D }: RoundedBox, { x, y, z }: ObserverOptions): number[] {
  checkPosition(x === undefined ? 0 : x, y === undefined ? 0 : y, z);
  const around = (center: number | undefined, min: number, max: number): number[] => {
    if (center === undefined) return [min, max];
    const isMovable = Number.isFinite(min) === Number.isFinite(max);
    check(isMovable, 'a box that is moved', 'finite or infinite at both ends of an axis', [min, max]);
    return [center - (max - min) / 2, center + (max - min) / 2];
  };
  const sides = [around(x, minX, maxX), around(y, minY, maxY), ...(is3D ? [around(z, minZ, maxZ)] : [])];
  return [...sides.map(([min]) => min), ...sides.map(([, max]) => max)];
}

/** @internal */
export function checkObserverOptions(store: Store, options: ObserverOptions): CheckedOptions {
  const { box, follow, maxEnters = Infinity, ranges = [] } = options;
  check(
    maxEnters === Infinity || (Number.isInteger(maxEnters) && maxEnters >= 0),
    'maxEnters',
    'a whole number',
    maxEnters,
  );
  check(follow === undefined || isId(follow), 'follow', 'an id', follow);
  check(Array.isArray(ranges), 'ranges', 'an array', ranges);
  const lists = Object.fromEntries(ID_LIST_NAMES.map((name) => [name, checkIds(name, options[name])])) as IdLists;
  check(box === undefined || lists.eyes.length === 0, 'eyes', 'left out when there is a box', options.eyes);
  const hidden = new Set(lists.hide);
  const always = new Set([...lists.always, ...lists.owns, ...lists.group].filter((id) => !hidden.has(id)));
  const delivery = checkDelivery(options, lists, hidden);
  if (box === undefined && follow === undefined) checkPosition(options.x, options.y, options.z);
  for (const range of ranges) checkOptions(range, RANGE_NAMES, 'observer range');
  const main = box === undefined ? roundRange(store, options) : boxRange(store, options, box);
  return {
    options: { ...copyOptions(options), ...lists },
    ranges: shared(store, [main, ...ranges.map((range) => roundRange(store, excluding(range, options.none)))]),
    always: always.size > 0 ? always : undefined,
    hidden: hidden.size > 0 ? hidden : undefined,
    eyes: lists.eyes.length > 0 ? [...new Set(lists.eyes)] : NO_IDS,
    delivery,
  };
}

/** @internal Beyond its border, a shard would show only some of what is there. */
export function checkWithinBorder({ realm }: Store, ranges: readonly Range[]): void {
  if (realm === undefined) return;
  for (const { leaveRadius } of ranges)
    check(leaveRadius <= realm.border, 'a radius', `at most the shard's border of ${realm.border}`, leaveRadius);
}

function checkIds(name: string, ids: Iterable<number> = NO_IDS): readonly number[] {
  check(typeof ids === 'object' && typeof ids?.[Symbol.iterator] === 'function', name, 'a list of ids', ids);
  const list = [...ids];
  const bad = list.findIndex((id) => !isId(id));
  if (bad >= 0) check(false, `${name}[${bad}]`, 'an id', list[bad]);
  return list.length > 0 ? list : NO_IDS;
}

function checkDelivery(options: ObserverOptions, { owns, group }: IdLists, hidden: ReadonlySet<number>): Delivery {
  const { rates = [], maxBytes = Infinity } = options;
  const isSize = maxBytes === Infinity || (Number.isInteger(maxBytes) && maxBytes >= LEAST_MAX_BYTES);
  check(isSize, 'maxBytes', `a whole number, ${LEAST_MAX_BYTES} or more`, maxBytes);
  check(Array.isArray(rates), 'rates', 'an array', rates);
  for (const rate of rates) {
    checkOptions(rate, ['beyond', 'every'], 'observer rate');
    const { beyond, every } = rate;
    check(isNumber(beyond) && beyond >= 0, "a rate's beyond", '0 or more', beyond);
    const isTicks = Number.isInteger(every) && every >= 1 && every <= MOST_TICKS;
    check(isTicks, "a rate's every", 'a whole number of ticks, 1 or more', every);
  }
  if (rates.length + owns.length + group.length === 0 && maxBytes === Infinity) return PLAIN_DELIVERY;
  const audiences = new Map<number, Audience>();
  for (const id of group) audiences.set(id, 'group');
  for (const id of owns) audiences.set(id, 'owner');
  for (const id of hidden) audiences.delete(id);
  return { audiences, rates: sharedRates(rates), maxBytes };
}

/** A copy, slowest first. As with ranges, observers that are set up alike share one. */
function sharedRates(given: readonly Rate[]): readonly Rate[] {
  const rates = given.map(copyRate).sort((a, b) => b.every - a.every);
  if (rates.length > 0 && JSON.stringify(rates) !== JSON.stringify(lastRates)) lastRates = rates;
  return rates.length > 0 ? lastRates : PLAIN_DELIVERY.rates;
}

function copyRate({ beyond, every }: Rate): Rate {
  return { beyond, every };
}

/** @internal A copy of checked options, which later changes to the caller's box, tables and ranges do not reach. */
export function copyOptions(options: ObserverOptions): ObserverOptions {
  const { box, tables, ranges, rates } = options;
  return {
    ...options,
    ...(box && { box: copyBox(box) }),
    ...(tables && { tables: [...tables] }),
    ...(ranges && { ranges: ranges.map(copyRange) }),
    ...(rates && { rates: rates.map(copyRate) }),
  };
}

function copyBox(box: TriggerBox | ArrayLike<number>): TriggerBox | number[] {
  if (isList(box)) return Array.from(box) as number[];
  const { minX, minY, minZ, maxX, maxY, maxZ } = box;
  return { minX, minY, minZ, maxX, maxY, maxZ };
}

/** By name, since a spread would miss getters and inherited values. */
function copyRange({ radius, leaveRadius, tables, any, all, none }: RangeOptions): RangeOptions {
  return { radius, leaveRadius, tables: tables && [...tables], any, all, none };
}

/** Adds the observer's own `none` to a range. A bad mask is left as it is, for the filter to refuse. */
function excluding(range: RangeOptions, none = 0): RangeOptions {
  const { none: own = 0 } = range;
  return { ...copyRange(range), none: isMask(own) ? own | none : own };
}

/** Most observers of a game have the same ranges, and one copy of those stays in the processor's cache. */
function shared(store: Store, ranges: readonly Range[]): readonly Range[] {
  if (ranges[0].box !== undefined) return ranges;
  const known = sharedRanges.get(store) ?? new Map<string, readonly Range[]>();
  const key = ranges
    .map(({ enterRadius, leaveRadius, filter }) => `${enterRadius} ${leaveRadius} ${filter.key}`)
    .join();
  if (known.size === MAX_SHARED) known.clear();
  if (!known.has(key)) sharedRanges.set(store, known.set(key, ranges));
  return known.get(key) ?? ranges;
}

function filterOf(store: Store, options: FilterOptions): Filter {
  return new Filter(store.spaces.main, archetypesOf(store, options.tables), options, false);
}

function roundRange(store: Store, options: Partial<RangeOptions>): Range {
  const { radius = Number.NaN, leaveRadius = radius } = options;
  check(isNumber(radius) && radius >= 0, 'radius', '0 or more', options.radius);
  check(isNumber(leaveRadius) && leaveRadius >= radius, 'leaveRadius', `at least the radius of ${radius}`, leaveRadius);
  return { enterRadius: radius, leaveRadius, box: undefined, filter: filterOf(store, options) };
}

function boxRange(store: Store, options: ObserverOptions, box: TriggerBox | ArrayLike<number>): Range {
  for (const name of ['radius', 'leaveRadius', 'follow'] as const) {
    check(options[name] === undefined, name, 'left out when there is a box', options[name]);
  }
  const { minX, minY, minZ, maxX, maxY, maxZ } = (box ?? {}) as TriggerBox;
  const named =
    minZ === undefined && maxZ === undefined ? [minX, minY, maxX, maxY] : [minX, minY, minZ, maxX, maxY, maxZ];
  const sides = (isList(box) ? Array.from(box) : named) as number[];
  check(
    [4, 6].includes(sides.length) && sides.every(isNumber),
    'box',
    'minX, minY, maxX and maxY, or those with z',
    box,
  );
  const needsCenter = options.ranges !== undefined && options.ranges.length > 0;
  check(!needsCenter || sides.every(Number.isFinite), 'box', 'finite, since ranges start at its centre', box);
  const is3D = sides.length === 6;
  const [min, max] = [sides.slice(0, sides.length / 2), sides.slice(sides.length / 2)];
  const core = new RoundedBox();
  core.setBox(min[0], min[1], min[2] ?? 0, max[0], max[1], max[2] ?? 0, is3D);
  return { enterRadius: 0, leaveRadius: 0, box: core, filter: filterOf(store, options) };
}
