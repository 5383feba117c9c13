import { Replica } from 'hinterland/replica';
import { connectGateway } from 'hinterland/shards';
import { expect, onTestFinished, test } from 'vitest';
import { TestRealm } from './support.js';

test.each([{}, { maxBytes: 48, rates: [{ beyond: 10, every: 2 }] }])(
  'a client notices neither a border nor a drain, with %j',
  async (pacing) => {
    const realm = new TestRealm();
    const inputs: unknown[] = [];
    const { west, east } = await realm.pair({ onMessage: (_, message) => inputs.push(message) });
    const gateway = await connectGateway({ realm: 'test', ...realm.where });
    onTestFinished(() => gateway.close());
    const hero = west.units.spawn({ x: -8, y: 0 });
    const crowd = Array.from({ length: 20 }, (_, at) => west.units.spawn({ x: at - 10, y: 5 }));
    // It enters at the start, and from then on only `leaveRadius` keeps it in view.
    const behind = west.units.spawn({ x: -27, y: 0 });
    const [log, ticks]: [string[], number[]] = [[], []];
    const replica = new Replica({
      onEnter: ({ id }) => log.push(`enter ${id}`),
      onLeave: ({ id }) => log.push(`leave ${id}`),
      onEvent: (name) => log.push(name),
    });
    gateway.attach('ann', (packet, follow) => {
      expect(follow).toBe(hero);
      replica.apply(packet);
      ticks.push(replica.tick);
    });
    for (let tick = 0; tick < 500; tick++) east.world.tick();
    west.shard.observe('ann', { follow: hero, radius: 20, leaveRadius: 40, tables: [west.units], ...pacing });
    await realm.until(() => replica.size === 22 && east.shard.owns(crowd[19]));
    await realm.tick(5);
    log.length = 0;

    east.world.emit({ from: crowd[19] }, 'shout');
    let sent = 0;
    for (let x = -8; x < 8; x++) {
      for (const { shard, world } of [west, east]) if (shard.owns(hero)) world.move(hero, x, 0);
      gateway.send(hero, sent++);
      await realm.tick();
    }
    expect([west.shard.observer('ann'), east.shard.observer('ann')?.follow]).toEqual([undefined, hero]);
    let isDrained = false;
    void east.shard.drain().then(() => (isDrained = true));
    await realm.until(() => isDrained);
    await realm.tick(10);
    await east.shard.leave();
    gateway.send(hero, sent++);
    west.units.set(behind, 'hp', 9);
    await realm.until(() => replica.get(behind)?.hp === 9 && inputs.length === sent);

    expect(log).toEqual(['shout']);
    expect(inputs).toEqual([...Array(sent).keys()]);
    for (let at = 1; at < ticks.length; at++) expect([1, 2, 3]).toContain(ticks[at] - ticks[at - 1]);
    expect(replica.tick - (west.shard.observer('ann')?.tickOffset as number)).toBe(west.world.ticks);
  },
);
