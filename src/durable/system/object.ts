import { retryable } from "cloudflare:durable-objects";
import { DurableObject } from "cloudflare:workers";
import type { ToolListState } from "nahida-sdk";
import { SECOND } from "../../core/time.ts";
import type { LogLine } from "../../host/installed/door.ts";
import { driverError, openDatabase } from "../../store/database.ts";
import { migrateD1 } from "../../store/migrations.ts";
import type { Report } from "../../store/reports.ts";
import type { Actor } from "../audit.ts";
import { logOf } from "../current-bot.ts";
import { type Env, SUPERVISOR } from "../env.ts";
import { keepLine } from "../installed/recent-lines.ts";
import { auditDenial, type Denial } from "../plugins/denials.ts";
import { Supervisor, type Switched } from "../plugins/supervisor.ts";
import { doChores } from "./chores.ts";
import { erasePerson } from "./erasure.ts";
import { beatChats } from "./heartbeats.ts";
import { ReportBatches } from "./report-batches.ts";
import { BeingRestored, isClosed } from "./restoring.ts";
import { ToolListKeeper, type ToolListRequest } from "./tool-lists.ts";

/** The one object for work that must not run twice at once, or that needs more CPU than a Worker has. */
export class SystemDurableObject extends DurableObject<Env> {
  static {
    const { migrate, maintain, report, erase } = SystemDurableObject.prototype;
    retryable(migrate, maintain, report, erase);
  }

  readonly #reports = new ReportBatches(openDatabase(this.env.DB));
  readonly #toolLists = new ToolListKeeper(this.env);
  readonly #supervisor = new Supervisor(this.env, this.ctx.storage);
  #migrating: Promise<void> | undefined;

  /** Brings D1 up to this code's schema. `wrangler deploy` applies no migrations. */
  async migrate(): Promise<void> {
    if (isClosed(this.ctx.storage)) throw new BeingRestored();
    this.#migrating ??= migrateD1(this.env.DB).finally(() => {
      this.#migrating = undefined;
    });
    return this.#migrating;
  }

  /** Resolves once it is in D1. Until then the session keeps it. */
  report(report: Report): Promise<void> {
    return this.#reports.add(report);
  }

  /** Resolves once a person's own data has gone. What they wrote in groups follows. */
  async erase(identity: string): Promise<void> {
    await erasePerson(this.env, identity);
    await this.ctx.storage.setAlarm(Date.now());
  }

  /** Fetches the lists of discovered tools that the request asks for, and says how each server stands. */
  toolLists(request: ToolListRequest): Promise<ToolListState[]> {
    return this.#toolLists.serve(request);
  }

  /** Like the next four, for the object that `supervisor` gives. */
  async supervise(): Promise<void> {
    await this.#supervisor.settle();
  }

  switchPlugin(id: string, isOn: boolean, by: Actor): Promise<Switched> {
    return this.#supervisor.switch(id, isOn, by);
  }

  failPlugin(id: string, reason: string): Promise<void> {
    return this.#supervisor.fail(id, reason);
  }

  admitRequest(path: string, perMinute: number): number {
    return this.#supervisor.admit(path, perMinute);
  }

  auditDenial(denial: Denial): Promise<void> {
    return auditDenial(this.env, this.ctx.storage.kv, denial);
  }

  notePluginLine(plugin: string, line: LogLine): void {
    keepLine(plugin, line);
  }

  /** What the cron trigger does. `at` is when it was due. */
  async maintain(at: number): Promise<void> {
    await this.migrate();
    await beatChats(this.env, at).catch((error: unknown) =>
      logOf(this.env).error("heartbeat.failed", { error: driverError(error) }),
    );
    await this.alarm();
    // Last, since it can use most of the invocation's fetches.
    await this.#toolLists.maintain();
  }

  /** Does one slice of each chore, and comes back for the next. */
  override async alarm(): Promise<void> {
    if (this.ctx.id.name === SUPERVISOR) return this.#supervisor.alarm();
    if (isClosed(this.ctx.storage)) return;
    if (await doChores(this.env)) await this.ctx.storage.setAlarm(Date.now() + SECOND);
  }
}
