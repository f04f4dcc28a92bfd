export const TASK_KINDS = ["agent", "reminder", "prompt", "heartbeat"] as const;
export type TaskKind = (typeof TASK_KINDS)[number];

/** `quiet` had nothing to say. `skipped` was due while the run before it went on. */
export const TASK_ENDINGS = ["done", "quiet", "failed", "timed out", "stopped", "capped", "skipped"] as const;
export type TaskEnding = (typeof TASK_ENDINGS)[number];
export const TASK_STATUSES = ["queued", "running", ...TASK_ENDINGS] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

/** A line of the task ledger: a sub-agent, or one run of a job. Times are milliseconds since the epoch. */
export interface TaskRecord {
  /** `<session>/<number>`, which is also the id of its child session. */
  id: string;
  kind: TaskKind;
  job: number | null;
  /** The start of its text. */
  label: string;
  status: TaskStatus;
  /** When a job's run should have started. */
  dueAt: number | null;
  /** The further due times that passed during downtime, and that this run stands for. */
  missed: number;
  queuedAt: number;
  startedAt: number | null;
  endedAt: number | null;
  tokens: number;
  /** Why it failed. */
  fault: string | null;
}

/** What a child session is given to work with. */
export interface Delegation {
  /** Defaults to the chat's. */
  model?: string;
  /** The only tools that it gets. Without this it gets those that are always inherited. */
  tools?: string[];
}

export interface AgentRequest extends Delegation {
  task: string;
  instructions?: string;
  /** With `fork` it is shown the end of this conversation. */
  context?: "isolated" | "fork";
  withoutTools?: string[];
  timeoutSeconds?: number;
}

export interface Agent {
  /** Its number in this session. */
  id: number;
  label: string;
  /** It is `running` from the moment that it is spawned, also while it waits for its lane. */
  status: "running" | TaskEnding;
  spawnedAt: number;
}

/** The sub-agents of this session. None of this works inside one. */
export interface AgentService {
  /** Its result comes back as a note that starts a run. Spawning again with the same `key` changes nothing. */
  spawn(request: AgentRequest, key: string): Promise<Agent>;
  /** Those that run, and the last few that have ended. */
  list(): Promise<Agent[]>;
  /** Waits for its end, for `seconds` at most. */
  wait(id: number, seconds: number): Promise<Agent>;
  /** Takes a result in place of its note. `undefined` if it has none yet, or if another `key` has had it. */
  takeResult(id: number, key: string): Promise<string | undefined>;
  /**
   * Ends the run after this step, and starts the next when any or all of these have ended, or after `seconds`.
   * By default these are all of the caller's. Returns those that are still running: with none, the run goes on.
   */
  yield(until: { ids?: number[]; all: boolean; seconds?: number }): Promise<number[]>;
  /** Anyone stops their own, and an owner any. Returns how many were running. */
  stop(id: number | "all"): Promise<number>;
}
