import { explain, InputError, type Job, type JobChange, type JobRequest, PermissionDenied } from "nahida-sdk";
import { recentBot } from "../../current-bot.ts";
import { ownersOf } from "../sending/owners.ts";
import { jobService } from "../services/jobs.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted } from "../standing.ts";

/** What the API asks of a session's jobs. `by` is the identity that a new one runs as. */
export type JobOrder =
  | { do: "create"; request: JobRequest; by?: string }
  | { do: "change"; id: number; change: JobChange }
  | { do: "cancel"; id: number };

/** An error would lose its class on the way. */
export type JobAnswer = { jobs: Job[] } | { refusal: string };

/** The person of a private chat. In a group, whoever is named, or else its channel's first owner. */
async function creator(session: Session, by: string | undefined): Promise<Admitted> {
  const { chat, state } = session;
  const isHere = (identity: string): boolean => identity.startsWith(`${chat.channel}:`);
  const identity =
    by ??
    (state.peer
      ? undefined
      : (await ownersOf(await session.database(), await recentBot(session.env))).find(isHere));
  const id = identity && isHere(identity) ? identity.slice(chat.channel.length + 1) : undefined;
  const sender = chat.kind === "private" ? state.peer : id && { id, name: "" };
  const standing = sender && (by === undefined || sender.id === id) && (await session.standingOf(sender));
  if (standing && isAdmitted(standing)) return standing;
  throw new InputError(
    "A job runs as someone who may use the bot in that chat: the person of a private chat, or the identity in `by`.",
  );
}

/** The admin token manages every job, as an owner does. */
async function administrator(session: Session): Promise<Admitted> {
  const standing = await session.standingOf({ id: "", name: "" });
  return { ...standing, caller: { identity: "", person: "", name: "", role: "owner" } };
}

export async function manageJobs(session: Session, order: JobOrder): Promise<JobAnswer> {
  try {
    const standing = await (order.do === "create" ? creator(session, order.by) : administrator(session));
    const jobs = jobService(session, standing, { isSuspect: () => false, taint: () => undefined });
    if (order.do === "create") {
      const job = await jobs.create(order.request);
      // The list of all jobs finds a session through the directory. A report that fails is sent again.
      await session.reports.work().catch(() => undefined);
      return { jobs: [job] };
    }
    if (order.do === "change") return { jobs: [await jobs.change(order.id, order.change)] };
    await jobs.cancel(order.id);
    return { jobs: await jobs.list() };
  } catch (error) {
    if (error instanceof InputError || error instanceof PermissionDenied) return { refusal: explain(error) };
    throw error;
  }
}
