import type * as z from "zod";
import type { Body } from "../protocol/bodies.ts";

export interface CapabilityContext<Settings> {
  /** The capability's own section of node.yaml. */
  settings: Settings;
  /** The node's folder. It holds the node's token and policy, so no call may be given a way into it. */
  home: string;
  /** Aborts when the call is cancelled or out of time. The call is answered once `run` has ended. */
  signal: AbortSignal;
  /** What the caller sent beside the input. */
  body?: Body;
}

export interface Outcome {
  /** For the model. */
  text: string;
  /** For the calling code, as JSON. */
  data?: unknown;
  /** Of any size. It is read as the caller reads it, and cancelled if the caller stops. */
  body?: Body;
}

/** One thing that a node can do. The policy, deduplication, timeout, cancel and audit are not its concern. */
export interface Capability<Input = unknown, Settings = unknown> {
  name: string;
  /** Strict, so that nothing which an owner was shown is left out of what runs. */
  input: z.ZodType<Input>;
  /** Its section of node.yaml. An empty object must be valid. */
  settings: z.ZodType<Settings>;
  /** Whether the node offers it under these settings. Defaults to always. */
  isOffered?(settings: Settings): boolean;
  /** The words that the policy sees. A rule matches if they start with its own. */
  subject(input: Input): string[];
  /** The words that a subject can start with, if they are few. A rule that starts with another is a mistake. */
  actions?: string[];
  /** Whether other words, such as options, may stand between those of a `deny` or `ask` rule. */
  hasOptions?: boolean;
  /** One spelling for words that mean the same. Only `deny` and `ask` rules use it, so it never grants. */
  canonical?(words: string[]): string[];
  /** Whether this input only asks what there is. No owner is asked about it, and only a `deny` rule stops it. */
  isListing?(input: Input): boolean;
  /** What it throws is the call's failure. */
  run(input: Input, context: CapabilityContext<Settings>): Promise<Outcome>;
  /** Frees what it keeps between calls, when the node stops. */
  close?(): Promise<void>;
}

export function defineCapability<Input, Settings>(capability: Capability<Input, Settings>): Capability {
  return capability;
}
