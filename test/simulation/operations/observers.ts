import type { Observer } from 'hinterland';
import { ascending, assertSameList, times } from '../../support/lists.js';
import { assertSameEvents, difference, ObserverOracle, type Range, type View } from '../../support/observer-oracle.js';
import type { Operation, Simulation } from '../simulation.js';
import { watchable } from './placeless.js';

export interface Watcher<Kind = Observer> {
  observer: Kind;
  model: ObserverOracle;
  /** How often it is polled, relative to the others: some fall hundreds of writes behind. */
  weight: number;
}

/** What an observer on a worker thread can do too. */
type Steerable = Watcher<Pick<Observer, 'moveTo' | 'configure' | 'reset'>>;

export const MOST_WATCHERS = 6;
const ID_LISTS = ['always', 'owns', 'group', 'hide'] as const;

function randomRadii({ generate, random }: Simulation): Range {
  const radius = generate.range();
  return { radius, leaveRadius: radius + (random.chance(0.6) ? generate.range() / 4 : 0) };
}

export function randomIds(simulation: Simulation): number[] {
  const { generate, random, deadIds } = simulation;
  return watchable(simulation, [...generate.entities(4).map(({ id }) => id), ...random.subset(deadIds.slice(-2))]);
}

export function randomView(simulation: Simulation): View {
  const { generate, random } = simulation;
  const view: View = { ...generate.filter(), space: simulation.oracle.space };
  for (const list of ID_LISTS) if (random.chance(0.25)) view[list] = randomIds(simulation);
  if (random.chance(0.15)) return { ...view, box: generate.box() };
  if (random.chance(0.25)) view.eyes = randomIds(simulation);
  if (random.chance(0.25)) view.maxEnters = random.pick([1, 5, 50]);
  if (random.chance(0.25))
    view.ranges = times(random.integer(1, 2), () => ({ ...generate.filter(), ...randomRadii(simulation) }));
  const follow = random.chance(0.35) ? generate.entity()?.id : undefined;
  const radii = random.chance(0.3) ? { radius: generate.range() } : randomRadii(simulation);
  return { ...view, ...radii, ...(follow ? { follow } : { center: generate.focus() }) };
}

/** A view, or a part of one, as the options of `observe` and `configure`. */
export function observerOptions(simulation: Simulation, { space, center, box, ranges, ...rest }: View) {
  const named = (names: string[], vector: readonly number[] = []) =>
    Object.fromEntries(vector.map((value, axis) => [names[axis], value]));
  return {
    ...simulation.resolve(rest),
    ...(space && { space: simulation.world.space(space) }),
    ...named(['x', 'y', 'z'], center),
    ...(box && { box: { ...named(['minX', 'minY', 'minZ'], box.min), ...named(['maxX', 'maxY', 'maxZ'], box.max) } }),
    ...(ranges && { ranges: ranges.map((range) => simulation.resolve(range)) }),
  };
}

const watchers = (): Watcher[] => [];

function observe(simulation: Simulation): void {
  const all = simulation.keep(watchers);
  if (all.length === MOST_WATCHERS) all.splice(simulation.random.integer(0, all.length - 1), 1)[0].observer.dispose();
  const view = simulation.note(randomView(simulation));
  const observer = simulation.world.observe(observerOptions(simulation, view));
  all.push({
    observer,
    model: new ObserverOracle(simulation.oracle, view),
    weight: simulation.random.pick([1, 5, 20]),
  });
}

export function moveTo({ generate, random }: Simulation, { observer, model }: Steerable): void {
  const { center, box } = model.view;
  if (box || !center) return;
  const next = random.chance(0.8) ? generate.near(center, 0.1) : generate.focus(center.length);
  observer.moveTo(next[0], next[1], next[2]);
  model.view = { ...model.view, center: next };
}

export function configure(simulation: Simulation, { observer, model }: Steerable, change?: View): void {
  const { generate, random } = simulation;
  const changes: View[] = [{ [random.pick([...ID_LISTS])]: randomIds(simulation) }, generate.filter()];
  changes.push({ hide: random.shuffled([...model.seen.keys(), ...(model.view.owns ?? [])], 3) });
  changes.push({ space: simulation.oracle.space });
  if (!model.view.box) changes.push(randomRadii(simulation), randomRadii(simulation), { eyes: randomIds(simulation) });
  const chosen = simulation.note(change ?? random.pick(changes));
  observer.configure(observerOptions(simulation, chosen));
  model.view = { ...model.view, ...chosen };
}

/** Gives an observer whose entity has died another to follow. False if there is none. */
export function hasPlace(simulation: Simulation, watcher: Steerable): boolean {
  const { follow } = watcher.model.view;
  if (follow === undefined || simulation.oracle.entities.has(follow)) return true;
  const heir = simulation.generate.entity();
  if (heir) configure(simulation, watcher, { follow: heir.id });
  return heir !== undefined;
}

function poll(simulation: Simulation, watcher: Watcher): void {
  const { observer, model } = watcher;
  if (!hasPlace(simulation, watcher)) return;
  simulation.note(model.view);
  if (simulation.random.chance(0.5)) model.checkPoll(observer.poll());
  else observer.poll((events) => model.checkPoll(events));
  assertSameList([...observer.visible()], ascending(model.seen.keys()), 'visible()');
}

export function reset(_: Simulation, { observer, model }: Steerable): void {
  observer.reset();
  model.reset();
}

const onWatcher = (act: (simulation: Simulation, watcher: Watcher) => void) => (simulation: Simulation) => {
  const all = simulation.keep(watchers);
  if (all.length < MOST_WATCHERS / 2) observe(simulation);
  act(simulation, simulation.random.weighted(all));
};

/** The first poll only finds the starting point. */
function openFeed(simulation: Simulation) {
  const { world, oracle, generate } = simulation;
  const feed = world.changes(simulation.resolve({ tables: generate.tables }));
  feed.poll();
  return { feed, seen: oracle.copyEntities() };
}

function pollChanges(simulation: Simulation): void {
  const kept = simulation.keep(openFeed);
  const { spawned, despawned, changed } = kept.feed.poll();
  const now = simulation.oracle.copyEntities();
  assertSameEvents({ entered: spawned, left: despawned, changed }, difference(kept.seen, now));
  kept.seen = now;
}

export function dismissWatchers(simulation: Simulation): void {
  for (const { observer } of simulation.keep(watchers).splice(0)) observer.dispose();
  pollChanges(simulation);
}

export const observerOperations: Operation[] = [
  { name: 'observer: create', weight: 1.5, run: observe },
  { name: 'observer: poll', weight: 20, run: onWatcher(poll) },
  { name: 'observer: moveTo', weight: 4, run: onWatcher(moveTo) },
  { name: 'observer: configure', weight: 1.5, run: onWatcher(configure) },
  { name: 'observer: reset', weight: 0.4, run: onWatcher(reset) },
  { name: 'observer: world.changes', weight: 1.5, run: pollChanges },
];
