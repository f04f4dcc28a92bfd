import type * as z from "zod";
import type { Role } from "./chat.ts";
import type { CallContext, PluginContext } from "./context.ts";

export interface ToolContext<Config = unknown> extends CallContext<Config> {
  /** Names this call, and stays the same when it is made again after a reset. */
  callId: string;
  /**
   * Turns this call into an operation, for work that ends later. The model is told that the call is
   * pending. Pass the handle to `finishOperation`, or give a `ticket` for the tool's `polling` to ask about.
   * The result, or the timeout, starts a new run.
   */
  defer(timeoutSeconds: number, ticket?: string): Promise<string>;
}

/** For work elsewhere that has to be asked about. The session sleeps between two questions. */
export interface Polling<Config = unknown> {
  everySeconds: number;
  /** Whether the work has ended, well or badly. If it throws, it is asked again later. */
  isOver(ticket: string, context: PluginContext<Config>): Promise<boolean>;
  /** Gives the result, with its caller's rights by then. After a reset it runs again, unless it has sent a file. */
  collect(ticket: string, context: CallContext<Config>): unknown;
}

/** Something that the model can call. What `run` throws goes back to the model as a failed result. */
export interface Tool<Config = unknown, Input = unknown> {
  /** A letter, then letters, digits, `_` or `-`; 64 at most. */
  name: string;
  description: string;
  /** An object schema. The model is told what is wrong with arguments that do not fit it. */
  input: z.ZodType<Input>;
  /** Whether it exists under these settings, such as only once it has a key. Defaults to always. */
  isConfigured?(config: Config): boolean;
  /** The least role that may call it. Defaults to `owner`. */
  role?: Role;
  /** Whether running it twice is harmless. Only then is it run again after a reset. */
  retrySafe?: boolean;
  /** Calls that name the same queue run in order. All others of a step run in parallel. */
  queue?: string;
  /**
   * Set when results hold text from outside, such as a web page. It marks the conversation. `node` is the output
   * of the owner's own machine, which marks it too, but leaves that machine's allowlist in force.
   */
  untrusted?: boolean | "node";
  /** The channels in whose chats it exists. Defaults to all. */
  channels?: string[];
  /** Keeps the schema out of the prompt. The model sees the name, and finds the rest with `tool_search`. */
  rare?: boolean;
  /** For a tool that spends money elsewhere: how many tokens each call counts as against the daily caps. */
  charge?(config: Config, input: Input): number | Promise<number>;
  /** Overrides the `tools.timeoutSeconds` setting. */
  timeoutSeconds?: number;
  /** Return true to hold this exact call until an owner approves it. */
  needsApproval?(input: Input, context: CallContext<Config>): boolean | Promise<boolean>;
  /** Whether sub-agents and jobs get it. Defaults to `if named` for an owner's tool, and else to `always`. */
  inherited?: "always" | "if named" | "never";
  polling?: Polling<Config>;
  /** A string goes to the model as it is, and anything else as JSON. */
  run(input: Input, context: ToolContext<Config>): unknown;
}
