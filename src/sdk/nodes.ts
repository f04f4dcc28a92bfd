/** A machine that an owner has paired. */
export interface NodeInfo {
  name: string;
  /** `connecting`: its socket is open, and it has yet to say what it is. */
  state: "online" | "connecting" | "offline";
  pairedAt: number;
  lastSeenAt?: number;
  /** What it may relay, as granted at pairing. */
  relays: string[];
  /** These three are as it last described itself. */
  version?: string;
  platform?: string;
  capabilities: string[];
  /** Those that have not ended. */
  calls: { id: string; summary: string; startedAt: number }[];
}

export interface NodePairing {
  name: string;
  /** It works once. Show it to the owner alone, and keep it out of the conversation. */
  code: string;
  /** To be pasted on the machine. */
  command: string;
  expiresAt: number;
}

export interface NodeRequest {
  /** May be left out if one node alone has the capability and is online. */
  node?: string;
  capability: string;
  /** JSON of up to 250,000 characters. The node checks it, and its policy judges it. */
  input: unknown;
}

export interface NodeCall extends NodeRequest {
  /** The tool's `callId`, with a suffix if it makes several. A call with the same id runs at most once. */
  id: string;
  /** After this long the node ends it. A day at most. */
  timeoutSeconds: number;
  /** Of any size. A call that is made again must bring the same bytes. */
  body?: ReadableStream<Uint8Array>;
}

export interface NodeResult {
  /** For the model. Like all that a node returns, it is outside text: mark the tool `untrusted`. */
  text: string;
  data?: unknown;
  /** Of any size. Read it or cancel it. */
  body?: ReadableStream<Uint8Array>;
}

/**
 * The machines that owners have paired. A call is cancelled when the context's signal aborts, and a failure
 * is thrown. All but calls is for owners in private.
 *
 * @example
 * retrySafe: true,
 * needsApproval: (input, { nodes }) => nodes.needsApproval({ capability: "exec", input }),
 * run: async (input, { nodes, callId }) =>
 *   (await nodes.call({ capability: "exec", input, id: callId, timeoutSeconds: 30 })).text,
 */
export interface NodeService {
  list(): Promise<NodeInfo[]>;
  describe(name: string): Promise<NodeInfo>;
  /** `url` is where the machine reaches the bot. It defaults to where the bot was last set up. */
  pair(name: string, options?: { relays?: string[]; url?: string }): Promise<NodePairing>;
  /** Cuts its socket and voids its token. After outside text it takes an approved call. */
  revoke(name: string): Promise<void>;
  /** Cancels a node's open calls, or one of them, and returns how many there were. */
  cancel(name: string, call?: string): Promise<number>;
  /** Asks the node's policy. Throws if no approval would help. */
  needsApproval(request: NodeRequest): Promise<boolean>;
  call(call: NodeCall): Promise<NodeResult>;
  /**
   * The same for a call that may be long. If it has not ended after `waitSeconds` it becomes an operation,
   * through the tool's `defer`, whose result is the call's text.
   */
  callOrDefer(
    call: Omit<NodeCall, "body">,
    waitSeconds: number,
    defer: (timeoutSeconds: number) => Promise<string>,
  ): Promise<NodeResult>;
}
