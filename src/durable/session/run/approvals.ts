import {
  type ApprovalRequest,
  type ApprovalService,
  codeBlock,
  escapeMarkdown,
  InputError,
  inlineCode,
  PermissionDenied,
} from "nahida-sdk";
import { normalizeCode } from "../../../core/codes.ts";
import { spellOutHidden } from "../../../core/hidden-characters.ts";
import type { Texts } from "../../../core/texts.ts";
import { SECOND } from "../../../core/time.ts";
import { privateChatOf } from "../../../host/channels.ts";
import type { CheckedCall } from "../../../host/toolbox.ts";
import {
  approvePairing,
  deleteRequest,
  denyPairing,
  findRequest,
  listRequests,
  type RequestRow,
  requestCall,
} from "../../../store/requests.ts";
import { audit } from "../../audit.ts";
import { sessionFor } from "../../env.ts";
import { decision, notice } from "../sending/owners.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

const MAX_SHOWN = 40_000;
const MAX_LISTED = 50;

/** Prepares to hold a call for an owner. What it returns opens the operation, inside the result's commit. */
export async function requestApproval(
  session: Session,
  standing: Admitted,
  call: CheckedCall,
  messageId: string | undefined,
): Promise<{ code: string; open(): void }> {
  const { bot, caller, sender } = standing;
  const shown = spellOutHidden(JSON.stringify(call.json, null, 2));
  if (shown.length > MAX_SHOWN)
    throw new InputError("This call needs an owner's approval, and is too long for one to read.");
  const tool = call.item.name;
  const code = session.operations.newCode();
  const expiresAt = Date.now() + bot.settings.tools.approvalSeconds * SECOND;
  await requestCall(await session.database(), { code, subject: session.id, label: tool, expiresAt });

  const question = (text: Texts): string => {
    const who = [escapeMarkdown(caller.name), inlineCode(caller.identity), inlineCode(session.id)] as const;
    return `${text.approvalRequest(inlineCode(tool), ...who)}\n${codeBlock(shown, "json")}`;
  };
  function open(): void {
    session.operations.add(code, expiresAt, {
      waitsFor: "owner",
      sender,
      messageId,
      tool,
      arguments: JSON.stringify(call.json),
    });
    const text = session.texts(bot, sender);
    if (caller.role !== "owner" || session.state.child)
      session.outbox.tellOwners(notice(`approval:${code}`, question, code));
    else session.outbox.say(decision(question(text), code, text, bot, session.chat.channel), messageId);
  }
  return { code, open };
}

export function approvalService(
  session: Session,
  { bot, caller }: Admitted,
  isSuspect: () => boolean,
): ApprovalService {
  const { env, chat } = session;
  const onlyHere = chat.kind === "group" ? session.id : undefined;
  const describe = ({ code, kind, subject, label }: RequestRow): ApprovalRequest => ({
    code,
    kind,
    subject,
    label,
  });

  function requireOwner(): void {
    if (caller.role !== "owner") throw new PermissionDenied("Only an owner decides requests.");
  }

  async function admit({ code, subject, language }: RequestRow): Promise<boolean> {
    if (!(await approvePairing(await session.database(), code))) return false;
    const theirs = privateChatOf(bot, subject);
    const welcome = notice(`admitted:${code}`, (text) => text.admitted);
    await (
      theirs && sessionFor(env, theirs, bot.settings).notify(theirs, welcome, language ?? undefined)
    )?.catch((error: unknown) => session.log.warn("pairing.untold", { error }));
    return true;
  }

  async function settle(request: RequestRow, choice: "approve" | "deny"): Promise<boolean> {
    const { code, kind, subject } = request;
    if (kind === "pairing")
      return choice === "approve" ? admit(request) : denyPairing(await session.database(), code);
    const decided = await env.SESSIONS.getByName(subject).decide(code, choice);
    await deleteRequest(await session.database(), code);
    return decided;
  }

  return {
    async list() {
      requireOwner();
      return (await listRequests(await session.database(), MAX_LISTED, onlyHere)).map(describe);
    },
    async decide(typed, choice) {
      requireOwner();
      if (isSuspect()) throw new PermissionDenied("After outside text, deciding needs an owner's approval.");
      const request = await findRequest(await session.database(), normalizeCode(typed));
      const isInReach = request && (!onlyHere || (request.kind === "call" && request.subject === onlyHere));
      if (!isInReach || !(await settle(request, choice))) return undefined;
      session.log.info("request.decided", {
        kind: request.kind,
        subject: request.subject,
        choice,
        by: caller.identity,
      });
      const detail = { label: request.label, kind: request.kind };
      await audit(env, {
        event: choice === "approve" ? "request.approved" : "request.denied",
        subject: request.subject,
        actor: caller.identity,
        session: session.id,
        detail,
      });
      return describe(request);
    },
  };
}
