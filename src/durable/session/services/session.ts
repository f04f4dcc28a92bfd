import {
  type ChatChoices,
  type ContextReport,
  InputError,
  LANGUAGES,
  REASONING_LEVELS,
  type Sender,
  type SessionService,
  type SessionStatus,
} from "nahida-sdk";
import * as z from "zod";
import { layOut, summaryText, tokensOf } from "../../../agent/blocks.ts";
import type { Frame } from "../../../agent/frame.ts";
import { canChat, findModel } from "../../../agent/routing.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { ellipsize } from "../../../core/clip.ts";
import { suggestion } from "../../../core/nearest.ts";
import { isTimeZone } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { eraseHistory } from "../erasure.ts";
import { frameOf } from "../models/frames.ts";
import { chatModels } from "../models/model-calls.ts";
import { atWork, stopWork } from "../run/stop.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { withAdminRights } from "./people.ts";

const choicesSchema = z.strictObject({
  model: z.string().optional(),
  reasoning: z.enum(REASONING_LEVELS).optional(),
  showReasoning: z.boolean().optional(),
  language: z.enum(LANGUAGES).optional(),
  timeZone: z.string().refine(isTimeZone, "expected an IANA time zone, such as Asia/Shanghai").optional(),
}) satisfies z.ZodType<ChatChoices>;

function reportOn({ history, state }: Session, frame: Frame): ContextReport {
  const blocks = layOut(history.rows(), state.view, frame);
  const summary = estimateTokens(summaryText(state.view, frame) ?? "");
  const attached = blocks.reduce(
    (sum, block) => sum + (block.type === "user" ? block.parts.length - 1 : 0),
    0,
  );
  const { tools } = frame;
  return {
    model: frame.model.spec,
    budget: frame.budget,
    system: frame.sections.map(({ name, text }) => ({ name, tokens: estimateTokens(text) })),
    tools: { count: tools.length, tokens: estimateTokens(JSON.stringify(tools)) },
    summary,
    messages: { count: blocks.length, tokens: tokensOf(blocks, state.view, frame) - summary },
    images: { attached, ...state.images },
  };
}

/** Only an owner may name a model that the settings do not list, since it may cost anything. */
export function modelNamed(spec: string, { bot: { models }, caller }: Admitted): string {
  const model = findModel(models, spec, models.primary);
  if (model && canChat(model) && (caller.role === "owner" || models.models.includes(model)))
    return model.spec;
  const known = models.models.flatMap((listed) => [listed.spec, listed.id]);
  throw new InputError(`There is no model ${ellipsize(spec, 100)}.${suggestion(spec, known)}`);
}

export function statusOf(session: Session, bot: Bot): SessionStatus {
  const { conversation, run, choices } = session.state;
  return {
    id: session.id,
    conversation,
    model: chatModels(session, bot)[0]?.spec,
    run: run && { startedAt: run.startedAt, steps: run.steps },
    waiting: session.inbox.rows("queue").filter((row) => row.seq !== run?.trigger).length,
    operations: session.operations.open,
    undelivered: session.outbox.undelivered(),
    choices: { ...choices },
  };
}

export function sessionService(session: Session, standing: Admitted, signal: AbortSignal): SessionService {
  const { bot, caller } = standing;
  const { history } = session;

  function currentFrame(): Frame | undefined {
    const [model] = chatModels(session, bot);
    return model && frameOf(session, standing, model);
  }

  function requireNoRun(): void {
    if (session.state.run)
      throw new InputError("The conversation cannot be changed while a run is under way.");
  }

  return {
    status: async () => statusOf(session, bot),
    async stop() {
      const isOwn = (sender: Sender): boolean => sender.id === standing.sender.id;
      if (atWork(session).length === 0) return "idle";
      const mayStopAll =
        caller.role === "owner" ||
        (!atWork(session).every(isOwn) && (await withAdminRights(session, standing)).caller.isGroupAdmin);
      const mayStop = (sender: Sender): boolean => mayStopAll || isOwn(sender);
      if (!atWork(session).some(mayStop)) return "not-yours";
      stopWork(session, mayStop);
      return "stopped";
    },
    async startConversation() {
      requireNoRun();
      session.commit(() => {
        history.startConversation();
        session.asides.markRead();
      });
    },
    async eraseHistory() {
      requireNoRun();
      await eraseHistory(session);
    },
    async context() {
      const frame = currentFrame();
      return frame && reportOn(session, frame);
    },
    async compact() {
      requireNoRun();
      const frame = currentFrame();
      if (!frame || history.rows().length === 0) return undefined;
      const size = (): number =>
        tokensOf(layOut(history.rows(), session.state.view, frame), session.state.view, frame);
      const tokensBefore = size();
      await session.compaction.compact(standing, frame, signal);
      return { tokensBefore, tokensAfter: size() };
    },
    async choose(changes) {
      const model = changes.model ? { model: modelNamed(changes.model, standing) } : {};
      const entries = Object.entries({ ...session.state.choices, ...changes, ...model });
      const parsed = choicesSchema.safeParse(
        Object.fromEntries(entries.filter(([, value]) => value !== null)),
      );
      if (!parsed.success) throw new InputError(z.prettifyError(parsed.error));
      session.commit(() => {
        session.state.choices = parsed.data;
      });
    },
  };
}
