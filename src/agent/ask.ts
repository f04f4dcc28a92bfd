import {
  type Logger,
  ModelError,
  type ModelErrorKind,
  type ModelRequest,
  type ModelResponse,
} from "nahida-sdk";
import { cutAt } from "./cuts.ts";
import type { Row, View } from "./entries.ts";
import type { Frame } from "./frame.ts";
import { type BuiltMessages, buildMessages, type LoadImage } from "./request.ts";
import type { Model } from "./routing.ts";

/** After an overflow, the model is taken to read this share of what was sent. */
const SHRINK = 0.6;
const LEAST_WINDOW = 1024;

/** A conversation as one model call needs it. */
export interface Conversation {
  rows(): Row[];
  frame(model: Model): Frame;
  /** Makes any cut that the frame needs, and returns the view after it. */
  viewWithin(frame: Frame): Promise<View>;
  /** Records that a model reads less than it is said to. Later frames follow it. */
  learnWindow(model: Model, tokens: number): void;
  loadImage: LoadImage;
  /** Where the current run starts, if the run before it was rejected too. */
  suspectBefore: number | undefined;
}

export type Complete = (
  request: Pick<ModelRequest, "messages" | "model" | "system" | "tools" | "maxOutputTokens">,
  tokens: number,
) => Promise<ModelResponse>;

export interface Answer {
  response: ModelResponse;
  model: Model;
  prefix: string;
  /** The view that the model accepted. It is kept with the answer, so that a repair is made only once. */
  view: View;
  /** Whether the repair was to leave out everything before this run. */
  startedAfresh: boolean;
}

/** The mildest change to the view that may get a rejected request accepted. */
function repair(
  kind: ModelErrorKind,
  built: BuiltMessages,
  view: View,
  conversation: Conversation,
): View | undefined {
  if (built.hasNative && (kind === "signature" || kind === "request"))
    return { ...view, epoch: view.epoch + 1 };
  if (kind !== "signature" && kind !== "request" && kind !== "refused") return undefined;
  const end = (conversation.rows().at(-1)?.seq ?? 0) + 1;
  if (built.hasImages && kind === "request") return { ...view, imagesFrom: end };
  const { suspectBefore } = conversation;
  const hasPast = suspectBefore !== undefined && (view.from < suspectBefore || view.summary !== undefined);
  return hasPast ? cutAt(view, Math.max(view.from, suspectBefore), undefined) : undefined;
}

/** Calls one model. If it rejects the history, as too long or for what is in it, the history is mended. */
export async function ask(
  model: Model,
  conversation: Conversation,
  complete: Complete,
  log: Logger,
): Promise<Answer> {
  let frame = conversation.frame(model);
  let fitted = await conversation.viewWithin(frame);
  let view = fitted;
  for (;;) {
    const built = await buildMessages(conversation.rows(), view, frame, conversation.loadImage);
    const { system, tools, maxOutputTokens } = frame;
    try {
      const request = { model: model.id, system, tools, maxOutputTokens, messages: built.messages };
      const response = await complete(request, built.tokens);
      if (response.finish !== "refusal") {
        const startedAfresh = view.from !== fitted.from || view.summary !== fitted.summary;
        return { response, model, prefix: built.prefix, view, startedAfresh };
      }
      const repaired = repair("refused", built, view, conversation);
      if (!repaired) return { response, model, prefix: built.prefix, view: fitted, startedAfresh: false };
      view = repaired;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      if (error.kind === "overflow") {
        const window = Math.floor((Math.min(built.tokens, frame.budget) + maxOutputTokens) * SHRINK);
        if (window < LEAST_WINDOW) throw error;
        conversation.learnWindow(model, window);
        frame = conversation.frame(model);
        fitted = await conversation.viewWithin(frame);
        view = fitted;
      } else {
        const repaired = repair(error.kind, built, view, conversation);
        if (!repaired) throw error;
        view = repaired;
      }
      log.warn("history.repairing", { model: model.spec, kind: error.kind, error });
    }
  }
}
