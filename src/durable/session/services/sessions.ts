import { InputError, PermissionDenied, type SessionsService } from "nahida-sdk";
import { frameNote } from "../../../agent/framing.ts";
import { REPLY_SKIP } from "../../../agent/reply-signals.ts";
import { groupIdOf, isOwnerAlone, sessionIdOf } from "../../../core/access.ts";
import { ellipsize } from "../../../core/clip.ts";
import { privateChatOf } from "../../../host/channels.ts";
import { passesPolicy, requirePolicy } from "../../../host/policy.ts";
import { listSessions } from "../../../store/directory.ts";
import { identitiesOf } from "../../../store/people.ts";
import type { SessionStub } from "../../env.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { firstSight } from "../storage/seen.ts";
import { leaveNote } from "../work/notes.ts";
import { listAgents } from "./agents.ts";
import { statusOf } from "./session.ts";

const MAX_LISTED = 50;
const MAX_MESSAGES = 50;
const MAX_TEXT = 8000;
const MAX_WAITING = 20;

/** What one session's agent tells another's. `identities` are those of the person behind it. */
export interface AgentMessage {
  key: string;
  from: string;
  identities: string[];
  text: string;
  answers: boolean;
}

/** Returns why the message cannot be taken, if so. */
export function receiveFromAgent(
  session: Session,
  { key, from, identities, text, answers }: AgentMessage,
): string | undefined {
  const { chat, state, inbox } = session;
  if (state.child || state.hasLeft || state.isErased) return "That session takes no messages.";
  if (inbox.rows("queue").length >= MAX_WAITING) return "That session has too much waiting. Try again later.";
  // A private chat's run must read that person's data and nobody else's.
  const identity = identities.find((one) => one.startsWith(`${chat.channel}:`));
  const sender = state.peer ?? { id: identity?.slice(chat.channel.length + 1) ?? "", name: "" };
  if (answers && sender.id === "") return "You have no account on that channel to run as. Use record_only.";
  const how = answers
    ? `Your answer goes to this chat, not to it. To send none, answer ${REPLY_SKIP}.`
    : "It needs no answer.";
  const note = {
    sender,
    tainted: true,
    text: frameNote(`The agent of the session ${from}, and no person, sent this. ${how}`, text),
  };
  session.commit(() => {
    if (!firstSight(session.store, `agent:${from}:${key}`)) return;
    if (answers) inbox.add("queue", { ...note, type: "note", answers, isRelayed: true });
    else leaveNote(session, note);
  });
  return undefined;
}

export function sessionsService(
  session: Session,
  { bot, caller }: Admitted,
  isSuspect: () => boolean,
): SessionsService {
  const { chat, env } = session;
  const asker = { caller, chat, session: session.id };
  const seesAll = isOwnerAlone(caller, chat);
  const unknown = (id: string): InputError =>
    new InputError(`There is no session ${ellipsize(id, 100)} within your reach.`);

  /** The chats with this one's audience. */
  async function ownChats(): Promise<string[]> {
    if (chat.kind === "group") return [groupIdOf(chat)];
    const identities = await identitiesOf(await session.database(), caller.identity);
    return identities.flatMap((identity) => privateChatOf(bot, identity) ?? []).map(sessionIdOf);
  }

  async function needsApproval(id: string, action: "read" | "send"): Promise<boolean> {
    const isOwn = (await ownChats()).some(
      (own) => id.startsWith(own) && /^($|[:/])/.test(id.slice(own.length)),
    );
    // An owner may write from a group to another chat, but what is read there would be the group's to see.
    if (!isOwn && !(action === "send" ? caller.role === "owner" : seesAll)) throw unknown(id);
    requirePolicy(bot, action === "send" ? "canSendSession" : "canReadSession", { ...asker, target: id });
    return !isOwn && isSuspect();
  }

  async function reach(id: string, action: "read" | "send"): Promise<SessionStub> {
    if (await needsApproval(id, action))
      throw new PermissionDenied("Reaching another chat needs an owner's approval here.");
    return env.SESSIONS.getByName(id);
  }

  return {
    needsApproval,
    async list() {
      await session.reports.work();
      const chats = seesAll ? "all" : await ownChats();
      const found = await listSessions(await session.database(), chats, MAX_LISTED);
      return found.filter(({ id }) => passesPolicy(bot, "canReadSession", { ...asker, target: id }));
    },
    async history(id, limit) {
      const transcript = await (await reach(id, "read")).transcript(
        Math.min(Math.max(1, limit), MAX_MESSAGES),
      );
      if (!transcript) throw unknown(id);
      session.taint();
      return transcript;
    },
    async status(id = session.id) {
      if (id === session.id) return { ...statusOf(session, bot), agents: listAgents(session) };
      const status = await (await reach(id, "read")).status();
      if (!status) throw unknown(id);
      if (status.agents.length > 0) session.taint();
      return status;
    },
    async send({ to, text, mode }, key) {
      const { child, unattended } = session.state;
      // This is what keeps two sessions from talking to each other for ever.
      if (child || unattended?.isRelayed)
        throw new PermissionDenied("Only a run that a person has caused may send to another session.");
      if (to === session.id) throw new InputError("That is this session.");
      if (text.trim() === "" || text.length > MAX_TEXT)
        throw new InputError(`A message has 1 to ${MAX_TEXT} characters.`);
      const target = await reach(to, "send");
      const identities = [
        caller.identity,
        ...(await identitiesOf(await session.database(), caller.identity)),
      ];
      const message = {
        key,
        from: session.id,
        identities,
        text: bot.redact(text),
        answers: mode === "enqueue",
      };
      const answer = await target.tell(message);
      if (!answer) throw unknown(to);
      if (answer.refusal) throw new InputError(answer.refusal);
      session.log.info("session.told", { to, mode, by: caller.identity });
    },
  };
}
