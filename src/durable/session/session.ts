import {
  type BotEvents,
  type Channel,
  type Chat,
  type Fetch,
  type Language,
  type PluginContext,
  type Role,
  type Sender,
  type TaskRecord,
  type Tool,
  WEB_CHANNEL,
} from "nahida-sdk";
import { sessionIdOf } from "../../core/access.ts";
import type { Log } from "../../core/log.ts";
import { languageOf, type Texts, texts } from "../../core/texts.ts";
import type { Bot } from "../../host/bot.ts";
import { callChannel, channelOf } from "../../host/channels.ts";
import { emit } from "../../host/events.ts";
import type { Surroundings } from "../../host/plugin-context.ts";
import type { Owned } from "../../host/registry.ts";
import { type Database, driverError, openDatabase } from "../../store/database.ts";
import { lastBot, lastPlugins, logOf } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { surroundingsOf } from "../surroundings.ts";
import { backfill } from "./intake/backfill.ts";
import { consolidation } from "./memory/consolidation.ts";
import { Compaction } from "./models/compaction.ts";
import { Ledger } from "./models/ledger.ts";
import { Reports } from "./reports.ts";
import { retention } from "./retention.ts";
import { immediateCommands } from "./run/commands.ts";
import { Operations } from "./run/operations.ts";
import { Queue } from "./run/queue.ts";
import { CommandRate } from "./run/throttles.ts";
import { Outbox } from "./sending/outbox.ts";
import { Pacer } from "./sending/pacer.ts";
import { readStanding, type Standing } from "./standing.ts";
import { Asides } from "./storage/asides.ts";
import { Blobs } from "./storage/blobs.ts";
import { History } from "./storage/history.ts";
import { Inbox } from "./storage/inbox.ts";
import type { State } from "./storage/state.ts";
import type { Store } from "./storage/store.ts";
import { Watchdog } from "./watchdog.ts";
import type { SocketHost } from "./web/audience.ts";
import { WebFeed } from "./web/feed.ts";
import { Assignment } from "./work/assignment.ts";
import { Jobs } from "./work/jobs.ts";
import { Tasks } from "./work/tasks.ts";

/** A session that has tables: its parts, and what they share. */
export class Session {
  readonly env: Env;
  readonly store: Store;
  readonly id: string;
  readonly chat: Chat;
  readonly watchdog: Watchdog;
  readonly inbox: Inbox;
  readonly asides: Asides;
  readonly history: History;
  readonly blobs: Blobs;
  readonly pacer = new Pacer();
  readonly commandRate = new CommandRate();
  readonly outbox: Outbox;
  readonly operations: Operations;
  readonly ledger: Ledger;
  readonly reports: Reports;
  readonly jobs: Jobs;
  readonly tasks: Tasks;
  readonly assignment: Assignment;
  readonly queue: Queue;
  readonly compaction: Compaction;
  /** Only a web chat has one. */
  readonly feed: WebFeed | undefined;
  /** Set only while an event that was just admitted starts its work, which then needs no second read. */
  #freshStanding: Standing | undefined;
  /** Of whoever was served last, since this object woke. */
  #lastRole: Role | undefined;

  constructor(env: Env, object: SocketHost & { storage: DurableObjectStorage }, store: Store) {
    this.env = env;
    this.store = store;
    this.chat = store.state.chat;
    this.id = store.state.child?.record.id ?? sessionIdOf(this.chat);
    this.inbox = new Inbox(store);
    this.asides = new Asides(store);
    this.history = new History(store);
    this.blobs = new Blobs(store, env.BLOBS, this.id);
    this.outbox = new Outbox(this);
    this.operations = new Operations(this);
    this.ledger = new Ledger(this);
    this.reports = new Reports(this);
    this.jobs = new Jobs(this);
    this.tasks = new Tasks(this);
    this.assignment = new Assignment(this);
    this.queue = new Queue(this);
    this.compaction = new Compaction(this);
    if (this.chat.channel === WEB_CHANNEL && !store.state.child) this.feed = new WebFeed(this, object);
    this.watchdog = new Watchdog(
      object.storage,
      {
        commands: immediateCommands(this),
        outbox: this.outbox,
        queue: this.queue,
        backfill: backfill(this),
        operations: this.operations,
        jobs: this.jobs,
        tasks: this.tasks,
        assignment: this.assignment,
        consolidation: consolidation(this),
        retention: retention(this),
        reports: this.reports,
      },
      (duty, error) => this.log.error("duty.failed", { duty, error: driverError(error) }),
      () => this.reports.askForSweep(),
    );
  }

  get state(): State {
    return this.store.state;
  }

  /** The chat as its channel knows it now. */
  get address(): Chat {
    return { ...this.chat, id: this.state.movedTo ?? this.chat.id };
  }

  get channel(): Owned<Channel> {
    return channelOf(lastPlugins(this.env), this.chat);
  }

  get log(): Log {
    return logOf(this.env).with({ session: this.id, run: this.state.run?.id });
  }

  redact(text: string): string {
    return lastBot(this.env)?.redact(text) ?? text;
  }

  /** Marks the conversation as holding outside text. The commit that stores that text saves the mark. */
  taint(source: Tool["untrusted"] = true): void {
    if (!source) return;
    const { tainted, isTaintedByNodesOnly } = this.state;
    this.state.isTaintedByNodesOnly = (source === "node" && (!tainted || isTaintedByNodesOnly)) || undefined;
    this.state.tainted = true;
    if (this.state.unconsolidated) this.state.unconsolidated.tainted = true;
  }

  /** Commits, and starts any work that this has made. `standing` is one that was read just now. */
  commit<Result>(work: () => Result, standing?: Standing): Result {
    const result = this.store.commit(work);
    this.#freshStanding = standing;
    this.watchdog.tick();
    this.#freshStanding = undefined;
    return result;
  }

  #counted(fetch: Fetch): Fetch {
    return async (input, init) => {
      await this.watchdog.allowance.take("fetch");
      return fetch(input, init);
    };
  }

  /** D1, for one query. */
  async database(): Promise<Database> {
    await this.watchdog.allowance.take("query");
    return openDatabase(this.env.DB);
  }

  /** `text` is a message to recall facts for. */
  async standingOf(sender: Sender, text?: string): Promise<Standing> {
    const fresh = this.#freshStanding;
    const hasRecalled = text === undefined || fresh?.recall.text === text || !fresh?.recall.hasFacts;
    if (fresh?.sender.id === sender.id && hasRecalled) return this.#served(fresh);
    await this.watchdog.allowance.take("query");
    return this.#served(await readStanding(this.env, this.chat, sender, { session: this, text }));
  }

  #served(standing: Standing): Standing {
    this.#lastRole = standing.caller?.role;
    return standing;
  }

  /** `actor` is the identity of whoever has caused the call. */
  surroundings(bot: Bot, actor?: string): Surroundings {
    const place = { actor, session: this.id, database: () => this.database() };
    const around = surroundingsOf(this.env, bot, this.log, (fetch) => this.#counted(fetch), place);
    around.mayBeGuests = this.chat.kind === "group" || (this.#lastRole ?? "guest") === "guest";
    return around;
  }

  callChannel<Result>(
    bot: Bot,
    limits: { seconds: number; signal?: AbortSignal },
    call: (channel: Channel, chat: Chat, context: PluginContext) => Result | Promise<Result>,
  ): Promise<Result> {
    return callChannel(this.chat, this.surroundings(bot), limits, (channel, context) =>
      call(channel, this.address, this.feed ? { ...context, feed: this.feed } : context),
    );
  }

  language(bot: Bot, sender?: Sender): Language {
    const { choices, appLanguage } = this.state;
    return choices.language ?? languageOf(sender?.language) ?? appLanguage ?? bot.settings.language;
  }

  texts(bot: Bot, sender?: Sender): Texts {
    return texts[this.language(bot, sender)];
  }

  timeZone(bot: Bot): string {
    return this.state.choices.timeZone ?? bot.settings.timeZone;
  }

  announce(bot: Bot, task: TaskRecord): void {
    const { id, kind, status, queuedAt, startedAt, endedAt } = task;
    const waitMs = startedAt === null ? undefined : startedAt - queuedAt;
    this.log.info(`task.${endedAt === null ? status : "ended"}`, { task: id, kind, status, waitMs });
    this.emit(bot, "task.changed", { chat: this.chat, task });
  }

  /** Listeners run beside the session's work, and their failures are only logged. */
  emit<Name extends keyof BotEvents>(bot: Bot, name: Name, event: BotEvents[Name]): void {
    if (!bot.registry.listeners.has(name)) return;
    void this.watchdog.hold("listeners", emit(this.surroundings(bot), name, structuredClone(event)));
  }
}
