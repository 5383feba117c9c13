// A running shard: it wires the parts together, and does their work in a fixed order in every tick.

import { randomInt } from 'node:crypto';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import type { IdRange } from '../../storage/entities/ids.js';
import type { RealmHooks } from '../../storage/realm-hooks.js';
import type { Space } from '../../storage/space/space.js';
import type { Command } from '../../storage/writes/commands/command.js';
import { addGhostTables, despawnGhosts } from '../../storage/writes/ghosts.js';
import type { Emitted } from '../observers/listener.js';
import type { World } from '../world/world.js';
import { staleError } from './admission.js';
import { Inputs } from './clients/inputs.js';
import { Travellers } from './clients/travellers.js';
import type { Context } from './delivery/context.js';
import type { Ledger } from './delivery/ledger.js';
import { Links } from './delivery/links.js';
import { Membership } from './delivery/membership.js';
import { SaveBudget } from './delivery/save-budget.js';
import type { Saver } from './delivery/saver.js';
import { Feeds } from './entities/feeds.js';
import { Ghosts } from './entities/ghosts.js';
import { HandOffs } from './entities/hand-offs.js';
import { Mail } from './entities/mail.js';
import { Grants } from './land/grants.js';
import { countPlaced, LandMoves } from './land/moves.js';
import type { ShardSettings } from './options.js';
import { type Charter, digestOf } from './realm/charter.js';
import type { Load } from './realm/protocol.js';
import { sleep } from './realm/registry.js';
import type { Wire } from './realm/wire.js';

const PULSE_MS = 20;
const CHECK_MS = 1000;
/** After this long with no tick, the pulse saves, answers and moves land by itself. */
const IDLE_MS = 150;
/** Other shards only keep their letters a little longer meanwhile, so saving what was taken in is never urgent. */
const RECEIPT_DELAY_MS = 500;
/** A save makes the realm refuse older backups, which would issue the newer ids again. */
const NEW_IDS_DELAY_MS = 10_000;
/** How long `leave` waits for the others to save its last letters, and then for the broker. */
const FAREWELL_MS = 1500;
const MAX_KEPT_ERRORS = 1024;

export class Engine implements Context, RealmHooks {
  readonly name: string;
  readonly border: number;
  readonly world: World;
  readonly wire: Wire;
  readonly ledger: Ledger;
  readonly links: Links;
  readonly membership: Membership;
  readonly ghosts: Ghosts;
  readonly handOffs: HandOffs;
  readonly mail: Mail;
  readonly travellers: Travellers;
  readonly moves: LandMoves;
  steps = 0;
  private readonly settings: ShardSettings;
  private readonly saver: Saver;
  private readonly budget: SaveBudget;
  private readonly feeds: Feeds;
  private readonly grants: Grants;
  private readonly inputs: Inputs;
  private timer: NodeJS.Timeout;
  private errors: unknown[] = [];
  /** It starts at random, so that shards need not agree on ranges. */
  private nextEventId = randomInt(2 ** 47);
  private isStepping = false;
  private tickedAt = -Infinity;
  private checkedAt = -Infinity;
  private savedAt = -Infinity;
  private savedAtStep = -Infinity;
  private savedNextId = 0;
  /** Set once it takes no more steps. */
  private stoppedBecause: HinterlandError | undefined = undefined;
  private leaving: Promise<void> | undefined = undefined;

  constructor(world: World, settings: ShardSettings, wire: Wire, ledger: Ledger, saver: Saver, charter: Charter) {
    this.name = settings.name;
    this.border = settings.border;
    this.world = world;
    this.settings = settings;
    this.wire = wire;
    this.ledger = ledger;
    this.saver = saver;
    this.budget = new SaveBudget(world.store, settings.saveBudget);
    wire.realmId = charter.id;
    wire.run = saver.savedVersion;
    addGhostTables(world.store);
    this.membership = new Membership(wire, ledger, saver, charter, (error) => this.disconnect(error));
    this.links = new Links(wire, ledger, saver, () => this.disconnect(staleError(this.name)));
    this.ghosts = new Ghosts(this, (id, bytes) => this.travellers.events.note(id, bytes));
    this.feeds = new Feeds(this);
    this.mail = new Mail(this, this.ghosts, settings);
    this.inputs = new Inputs(this, this.mail);
    this.travellers = new Travellers(this, this.ghosts);
    this.handOffs = new HandOffs(this, this.ghosts, {
      observersOf: (id) => this.travellers.recordsOf(id),
      departed: (id, to) => {
        this.travellers.depart(id);
        this.guard(() => settings.onDepart?.(id, to));
      },
      arrived: ({ entity, observers }) => {
        this.feeds.noteArrival(entity.id);
        for (const record of observers) this.guard(() => this.travellers.arrive(record));
        this.guard(() => settings.onArrive?.(entity.id));
      },
    });
    this.grants = new Grants(this, this.handOffs);
    this.moves = new LandMoves(this, this.grants, this.handOffs);
    this.answerQuestions();
    this.timer = this.schedulePulse();
    world.store.realm = this;
  }

  get load(): Load {
    const { world, travellers, links, handOffs, mail } = this;
    const backlog = links.backlog + handOffs.blockedCount;
    return {
      entities: world.size,
      ghosts: world.store.ghostCount,
      observers: travellers.size,
      backlog,
      messages: mail.size,
    };
  }

  checkJoined(): void {
    if (this.stoppedBecause !== undefined) throw this.stoppedBecause;
  }

  readonly guard = (work: () => void): void => {
    try {
      work();
    } catch (error) {
      if (this.errors.length < MAX_KEPT_ERRORS) this.errors.push(error);
    }
  };

  /** Keeps the process alive while it runs, and saves its outcome. */
  async moveLand(work: () => Promise<void>): Promise<void> {
    const keepAlive = setInterval(() => {}, CHECK_MS);
    try {
      // A callback may have called it in the middle of a step.
      await undefined;
      this.checkJoined();
      await work();
      await this.saver.save();
      await this.syncBriefly();
    } finally {
      clearInterval(keepAlive);
    }
  }

  leave(): Promise<void> {
    this.leaving ??= this.sayFarewell();
    return this.leaving;
  }

  exchange(): void {
    if (this.leaving !== undefined && this.stoppedBecause !== undefined) return;
    this.checkJoined();
    if (this.isStepping) fail('WRITE_LOCKED', "tick() cannot run inside one of a shard's callbacks");
    this.tickedAt = performance.now();
    this.wire.gather(() => this.step(true));
  }

  afterTick(): void {
    if (this.stoppedBecause === undefined) this.travellers.sendPackets();
    const { onError } = this.settings;
    const errors = this.errors.splice(0);
    if (errors.length > 0 && onError === undefined) throw errors[0];
    for (const error of errors) onError?.(error as Error);
  }

  forward(command: Command): boolean {
    return this.mail.forward(command);
  }

  emitted(event: Emitted): void {
    const id = this.nextEventId++;
    this.travellers.events.note(id, event.bytes);
    this.feeds.noteEvent(id, event);
  }

  isAliveElsewhere(id: number): boolean {
    return this.ghosts.isAliveElsewhere(id) || this.handOffs.hasJustArrived(id);
  }

  listAliveElsewhere(): number[] {
    return [...this.ghosts.listAliveElsewhere(), ...this.handOffs.listJustArrived()];
  }

  columnsWritten(cluster: number, columns: number): void {
    this.feeds.written.note(cluster, columns);
  }

  beforeSave(isLogged: boolean): void {
    this.mail.noteQueuedCommands();
    if (!isLogged) this.budget.noteCheckpoint();
  }

  beforeClear(space?: Space): void {
    if (despawnGhosts(this.world.store, space) > 0) this.ghosts.refetch();
  }

  close(): void {
    this.disconnect(new HinterlandError('CLOSED', "this shard's world has been closed"));
  }

  private step(isTick: boolean): void {
    const { world, links, mail, handOffs, grants, saver, guard } = this;
    world.store.beginWrite();
    this.steps++;
    this.isStepping = true;
    mail.isDelivering = isTick;
    try {
      this.ghosts.update();
      links.takeLetters(guard);
      grants.takeOwnRequests();
      handOffs.tidy();
      mail.revisit();
      if (isTick) {
        mail.deliverHere();
        this.inputs.deliver();
        guard(() => world.queue.flush());
      }
      this.feeds.update(this.ghosts.departures);
      mail.dispatch();
      // An entity leaves only when a checkpoint can start at once, since it stands still until it has arrived.
      if (!saver.isSaving && (!isTick || this.wantsToSave())) {
        handOffs.sweep();
        grants.answer();
        mail.dispatch();
        if (this.saveIfDue()) this.budget.spend(this.steps);
      }
      this.keepInTouch();
    } finally {
      this.isStepping = mail.isDelivering = false;
    }
  }

  /** While the game ticks, the pulse has little to do, and waking the process for it would cost more than that. */
  private schedulePulse(): NodeJS.Timeout {
    return setTimeout(() => this.pulse(), Math.max(this.tickedAt + IDLE_MS - performance.now(), PULSE_MS)).unref();
  }

  private pulse(): void {
    this.timer = this.schedulePulse();
    const now = performance.now();
    if (now - this.tickedAt > IDLE_MS) this.wire.gather(() => this.standInForTick());
    if (this.stoppedBecause !== undefined) return;
    this.ghosts.pulse();
    this.travellers.pulse();
    if (now - this.checkedAt < CHECK_MS) return;
    this.checkedAt = now;
    void this.membership.check();
  }

  private standInForTick(): void {
    if (this.stoppedBecause === undefined) {
      const movesLand = this.grants.isBusy || this.links.all.some((link) => link.hasUrgentLetters);
      if (movesLand && this.world.store.lockedBecause === undefined) this.guard(() => this.step(false));
      else if (!this.saver.isSaving) this.saveIfDue();
    }
    this.keepInTouch();
  }

  /** While the game ticks, this is left to the ticks, so that it shares their messages. */
  private keepInTouch(): void {
    const { links, feeds } = this;
    for (const link of links.all) link.pulse(feeds.isNeighbour(link.peer));
    if (this.stoppedBecause === undefined) feeds.pulse();
  }

  private get isSaveUrgent(): boolean {
    return this.membership.hasUnsavedChanges || this.links.all.some((link) => link.hasUnsavedLetters);
  }

  private wantsToSave(): boolean {
    const { steps } = this;
    if (steps - this.savedAtStep < this.settings.saveEvery) return false;
    return this.budget.allows(steps) || this.isSaveUrgent || this.grants.isBusy || this.handOffs.hasFarStrays();
  }

  private saveIfDue(): boolean {
    const isUrgent = this.isSaveUrgent;
    const isOverdue =
      performance.now() - this.savedAt >= RECEIPT_DELAY_MS && this.links.all.some((link) => link.hasUnsavedReceipts);
    const { next } = this.world.store.ids;
    const hasNewIds = next !== this.savedNextId && performance.now() - this.savedAt >= NEW_IDS_DELAY_MS;
    if (!isUrgent && !isOverdue && !hasNewIds) return false;
    this.savedAt = performance.now();
    this.savedNextId = next;
    if (isUrgent) this.savedAtStep = this.steps;
    // The world itself reports a checkpoint that fails. What it should have saved is due again.
    this.saver.save().catch(() => {});
    return true;
  }

  private answerQuestions(): void {
    const { wire, links, membership, saver, world } = this;
    const { ids } = world.store;
    /** By session, so that a newcomer which asks again is not given more. */
    const shares = new Map<string, readonly IdRange[]>();
    wire.on('rollCall', ({ call }, { name }) => {
      const yourVersion = links.find(name)?.peerVersion ?? 0;
      const { session } = membership.self;
      if (this.stoppedBecause !== undefined) return;
      const placed = countPlaced(world);
      wire.send(name, 'presence', { call, session, yourVersion, freeIds: ids.free, load: this.load, placed });
    });
    wire.on('askForIds', ({ session }, { name }) => {
      const ranges = shares.get(session) ?? ids.giveShare();
      shares.set(session, ranges);
      saver.save().then(
        () => wire.send(name, 'ids', { session, ranges }),
        () => {},
      );
    });
    wire.on('seek', (question, { name }) => {
      if (this.stoppedBecause !== undefined) return;
      const digest = digestOf(membership.charter);
      this.guard(() =>
        wire.send(name, 'sought', { ...question, absences: this.handOffs.absencesOf(question.ids), digest }),
      );
    });
  }

  private async syncBriefly(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const patience = new Promise((resolve) => {
      timer = setTimeout(resolve, FAREWELL_MS);
    });
    await Promise.race([this.membership.sync(), patience]);
    clearTimeout(timer);
  }

  private stop(reason: HinterlandError): void {
    this.stoppedBecause ??= reason;
    this.grants.close(reason);
  }

  private disconnect(reason: HinterlandError): void {
    this.stop(reason);
    clearTimeout(this.timer);
    this.wire.close().catch(() => {});
  }

  private async sayFarewell(): Promise<void> {
    const { world, links, membership, saver, wire } = this;
    await undefined;
    const isMember = !wire.isClosed;
    const reason = new HinterlandError('CLOSED', `shard '${this.name}' has left its realm`);
    if (this.stoppedBecause?.code === 'CLOSED') return;
    this.guard(() => world.queue.flush());
    this.stop(reason);
    try {
      this.travellers.dispose();
      this.feeds.dispose();
      despawnGhosts(world.store);
      if (!isMember) return;
      await saver.save();
      for (let waited = 0; links.backlog > 0 && waited < FAREWELL_MS; waited += PULSE_MS) await sleep(PULSE_MS);
      const owes = links.all.filter(({ backlog }) => backlog > 0).map(({ peer }) => peer);
      const isEmpty =
        world.size + this.handOffs.blockedCount === 0 &&
        links.all.every(({ outbox }) => outbox.every(({ entities }) => entities.length === 0));
      const role = membership.self.role === 'drained' && isEmpty ? 'drained' : 'active';
      membership.updateSelf({ isJoined: false, owes, role });
      await saver.save();
      // The others would otherwise keep the last letters that it has saved.
      for (const link of links.all) link.pulse(false);
      await this.syncBriefly();
    } finally {
      clearTimeout(this.timer);
      world.store.realm = undefined;
      world.store.ghostTables.length = 0;
      await wire.close();
    }
  }
}
