import * as z from "zod";

/** Raised only for a change that an older side cannot ignore. New frames and optional fields are not one. */
export const PROTOCOL = 1;

export const SOCKET_PATH = "/gateway/node";
export const PAIR_PATH = `${SOCKET_PATH}/pair`;
export const BUNDLE_PATH = `${SOCKET_PATH}/nahida.mjs`;

/** The runtime answers the one with the other, and the gateway sleeps through it. */
export const PING = "ping";
export const PONG = "pong";
export const PING_SECONDS = 30;

export const MAX_OPEN_CALLS = 32;
export const MAX_CALL_SECONDS = 86_400;

export const MAX_OPEN_REQUESTS = 64;
/** In one frame. Each may cost the gateway a fetch, of the 50 that it has for a message. */
export const MAX_EVENTS = 40;
/** As for the body of a webhook. */
export const MAX_EVENT_BYTES = 1_000_000;
export const MAX_HELD_LINES = 500;

export const NODE_NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;

/** Why a connection is ended, and the code that it is closed with. */
export const CLOSE_CODES = {
  malformed: 4400,
  revoked: 4401,
  silent: 4408,
  replaced: 4409,
  too_large: 4413,
  old_protocol: 4426,
  too_fast: 4429,
} as const;
export type CloseReason = keyof typeof CLOSE_CODES;

/** Why a call has no result. On the wire it is any string, so that a later version can add more. */
export type FailureCode =
  | "unsupported"
  | "invalid"
  | "denied"
  | "needs_approval"
  | "busy"
  | "cancelled"
  | "timed_out"
  | "interrupted"
  | "too_large"
  | "unreachable"
  | "failed";

/**
 * Who stands behind a call. `approved`: an owner read this exact call. `owner`: an owner in private, with no
 * outside text in the conversation. `tainted`: the same, after outside text. `shared`: a group, or anyone else.
 */
const authority = z.enum(["approved", "owner", "tainted", "shared"]);
export type Authority = z.infer<typeof authority>;

const id = z.string().regex(/^[\w-]{1,64}$/);
const word = z.string().regex(/^[\w.:+-]{1,64}$/);
const offset = z.int().min(0);
const request = { id, capability: word, input: z.unknown(), authority };
const headers = z.array(z.tuple([z.string(), z.string()]));
/** Events that keep their order: those of one chat. It is empty for an event whose chat is not known. */
const line = z.string().max(300);

function frame<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

const bodyFrames = [
  frame("read", { id, offset }),
  frame("chunk", { id, offset, last: z.boolean(), error: z.string().optional() }),
  frame("stop", { id }),
] as const;

export const description = z.object({
  version: word,
  platform: word,
  capabilities: z.array(word).max(200),
});

export const nodeFrame = z.discriminatedUnion("type", [
  frame("hello", { protocol: z.int(), instance: id, ...description.shape }),
  frame("renew", {}),
  frame("result", { id, text: z.string(), data: z.unknown().optional(), hasBody: z.boolean().optional() }),
  frame("failure", { id, code: word, message: z.string() }),
  frame("response", { id, status: z.int().min(200).max(599), headers, hasBody: z.boolean() }),
  frame("events", {
    id,
    relay: word,
    sizes: z.array(z.int().min(0).max(MAX_EVENT_BYTES)).max(MAX_EVENTS),
    held: z.array(line).max(MAX_HELD_LINES),
    dropped: z.int().min(0),
  }),
  ...bodyFrames,
]);

export const edgeFrame = z.discriminatedUnion("type", [
  frame("welcome", { protocol: z.int(), token: z.string(), relays: z.array(z.string()) }),
  frame("token", { token: z.string() }),
  frame("check", request),
  frame("call", {
    ...request,
    timeoutSeconds: z.number().positive().max(MAX_CALL_SECONDS),
    hasBody: z.boolean().optional(),
  }),
  frame("cancel", { id }),
  frame("request", { id, relay: word, method: z.string(), path: z.string(), headers, hasBody: z.boolean() }),
  frame("abort", { id }),
  frame("ack", { id, failed: z.array(z.object({ index: offset, line })), error: z.string().optional() }),
  frame("error", { code: word, message: z.string() }),
  ...bodyFrames,
]);

export type NodeFrame = z.infer<typeof nodeFrame>;
export type EdgeFrame = z.infer<typeof edgeFrame>;
export type Frame<Type> = Extract<NodeFrame | EdgeFrame, { type: Type }>;
export type BodyFrame = Frame<"read" | "chunk" | "stop">;
export type Answer = Frame<"result" | "failure">;
export type Description = z.infer<typeof description>;

export const pairRequest = z.object({ code: z.string().max(100) });
export const pairResponse = z.object({ name: z.string(), token: z.string() });
