// The tasks that the tests run on real worker threads. Node loads this file itself, so it is JavaScript.
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';

function codeOf(call) {
  try {
    call();
    return 'no error';
  } catch (error) {
    return error.code;
  }
}

/** Makes a chain of calls, each on what the one before returned. */
const chain = (start, calls) => calls.reduce((target, [name, ...args]) => target[name](...args), start);

export default function setUp(world) {
  const cursor = world.query();
  let observer;
  let feed;
  let strayCodes;
  /** Turns the name of a space in some options into the space. */
  const placed = (options) =>
    typeof options?.space === 'string' ? { ...options, space: world.space(options.space) } : options;
  return {
    whoAmI: () => [world.thread, world.threads],
    ticks: () => world.ticks,
    call: (...calls) => chain(world, calls),
    rename: (id, name) => world.commands.set(id, 'name', name),
    park: (id) => world.commands.park(id),
    fail: (thrown) => Promise.reject(thrown),
    uncloneable: () => () => {},
    post: (message) => void parentPort.postMessage(message),
    exit: () => process.exit(3),
    crash: () => new Promise(() => setImmediate(() => JSON.parse('{'))),

    contents: () => world.tables.map((table) => ({ name: table.name, rows: [...table].map((id) => table.get(id)) })),
    walk: ({ tables, ...filter }, calls) => [
      ...chain(world.query({ ...placed(filter), tables: tables?.map((name) => world.table(name)) }), calls),
    ],
    take(count, ...calls) {
      chain(cursor, calls);
      const ids = new Float64Array(count);
      return [...ids.subarray(0, cursor.fill(ids))];
    },
    encode(options) {
      observer ??= world.observe(options);
      return observer.encode();
    },
    pollFeed(options) {
      feed ??= world.changes(options);
      return feed.poll();
    },

    /** Waits, then queues these commands. A table is given by name, and `'spawned'` stands for the last spawn's ticket. */
    async queue(delayMs, ...commands) {
      await sleep(delayMs);
      let spawned;
      for (const [name, first, ...rest] of commands) {
        if (name === 'spawn') spawned = world.commands.spawn(world.table(first), ...rest.map(placed));
        else world.commands[name](first === 'spawned' ? spawned : first, ...rest.map(placed));
      }
    },

    /** Each unit of this thread's slice hurts its nearest neighbour and leaves a mark there. */
    fight() {
      const units = world.table('unit');
      const ids = [...units];
      const edge = (thread) => Math.floor((ids.length * thread) / world.threads);
      for (const id of ids.slice(edge(world.thread), edge(world.thread + 1))) {
        const { x, y } = units.get(id);
        const [victim] = cursor.nearest(x, y).except(id).toArray();
        if (id % 7 === 0) world.commands.despawn(victim);
        else world.commands.set(victim, 'hp', id % 1000);
        if (id % 9 === 0) world.commands.spawn(units, { x: x + 1, y, name: `child of ${id}` });
      }
    },

    /** Reads until the first flag is set, and sets the second once it has begun. */
    readUntil(flags) {
      Atomics.store(flags, 1, 1);
      while (Atomics.load(flags, 0) === 0) cursor.circle(0, 0, 1000).count();
    },

    tryWrites(id) {
      const units = world.table('unit');
      return [
        () => units.spawn({ x: 0, y: 0 }),
        () => units.spawnMany({ x: [0], y: [0] }),
        () => units.set(id, 'hp', 1),
        () => units.update(['hp'], () => {}),
        () => cursor.circle(0, 0, 99).update(['hp'], () => {}),
      ].map(codeOf);
    },

    /** Once the task is over and the first flag is set, tries every kind of call, and sets the second. */
    stray(id, flags) {
      const units = world.table('unit');
      const watcher = world.observe({ x: 0, y: 0, radius: 99 });
      const [region, nearest] = [world.query().circle(0, 0, 99), world.query().nearest(0, 0, 5)];
      watcher.poll();
      setImmediate(() => {
        Atomics.wait(flags, 0, 0);
        strayCodes = [
          () => world.size,
          () => world.has(id),
          () => units.size,
          () => units.get(id),
          () => [...units],
          () => cursor.circle(0, 0, 99),
          () => cursor.circles([0], [0], 99),
          () => cursor.convex([1, 0, 0, 0]),
          () => cursor.ray(0, 0, 1, 1),
          () => cursor.pairs(() => {}),
          () => region.moveNext(),
          () => nearest.fill(new Float64Array(5)),
          () => watcher.poll(),
          () => world.commands.despawn(id),
          () => world.commands.spawn(units, { x: 0, y: 0 }),
        ].map(codeOf);
        Atomics.store(flags, 1, 1);
      });
    },
    strayCodes: () => strayCodes,
  };
}
