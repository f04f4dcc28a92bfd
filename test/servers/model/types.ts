import type { Dialect } from "./dialects.ts";

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  images?: { mime: string; base64: string }[];
  toolCalls?: { id: string; name: string; input: unknown }[];
  callId?: string;
  reasoning?: string;
}

/** A request in a form that is the same for every protocol. */
export interface View {
  model: string;
  system: string;
  messages: SeenMessage[];
  tools: string[];
  toolChoice: "auto" | "none";
}

export interface SeenRequest extends View {
  lastUserText: string;
  /** The parsed wire body. */
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into whichever protocol's body they expect
  body: any;
  bytes: number;
  headers: Record<string, string>;
  /** Turns true if the client hangs up before the answer is complete. */
  aborted: boolean;
}

export interface Reply {
  text?: string;
  reasoning?: string;
  toolCalls?: { name: string; input?: object; arguments?: string; id?: string }[];
  finish?: "stop" | "length" | "refusal";
  /** Counted from the request and the reply if absent; `null` reports none. */
  usage?: { input: number; output: number; cached?: number; reasoning?: number } | null;
  /** The wait before the response begins. */
  delayMs?: number;
  /** Characters per event. By default each field comes in one piece. */
  chunkChars?: number;
  chunkDelayMs?: number;
  /** Ends the stream before its terminal event. */
  cut?: true;
}

export interface Failure {
  status: number;
  message?: string;
  code?: string;
  headers?: Record<string, string>;
}

export type Answer = string | Reply | { error: Failure };

/** A reply with its defaults filled in. */
export interface Script {
  text: string;
  reasoning: string;
  calls: { id: string; name: string; arguments: string }[];
  finish: "stop" | "length" | "refusal";
  usage: { input: number; output: number; cached: number; reasoning: number } | null;
  pieces(text: string): string[];
}

export interface Rejection extends Failure {
  kind: "invalid" | "auth" | "overflow" | "signature";
  reason: string;
}

/** One wire protocol. */
export interface Wire {
  path: string;
  /** Throws `Refused` if the body breaks a rule. */
  read(body: unknown, dialect: Dialect): View;
  /** The stream's events; `ending` is what a cut stream lacks. */
  write(script: Script, request: SeenRequest, dialect: Dialect): { events: string[]; ending: string[] };
  errorBody(failure: Failure, dialect: Dialect): unknown;
}
