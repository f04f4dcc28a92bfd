import type { Delegation, TaskRecord } from "./tasks.ts";

export interface JobRequest extends Delegation {
  /** `in 20m`, `09:00`, `2027-03-01 09:00`, `every 2h`, or a cron expression of five fields. */
  when: string;
  /** A `reminder` is sent as it is. A `prompt` is given to a model, whose answer is sent. */
  kind: "reminder" | "prompt";
  text: string;
  /** An IANA name. Defaults to the chat's. */
  timeZone?: string;
}

export interface Job {
  /** Counts from 1 in each session. The heartbeat is 0. */
  id: number;
  kind: JobRequest["kind"] | "heartbeat";
  text: string;
  /** The schedule, in the form that `when` takes. */
  when: string;
  timeZone: string;
  /** The identity whose rights it runs with. */
  by: string;
  isPaused: boolean;
  /** `local` is like `2027-03-01 09:00 Mon`. Absent while it is paused, or has no further run. */
  next?: { at: number; local: string };
}

export type JobChange = Partial<Pick<JobRequest, "when" | "text" | "timeZone">> & { isPaused?: boolean };

/** The schedules of this session. Anyone changes their own, and an owner any. Bad input is an `InputError`. */
export interface JobService {
  create(request: JobRequest): Promise<Job>;
  list(): Promise<Job[]>;
  change(id: number, change: JobChange): Promise<Job>;
  cancel(id: number): Promise<void>;
  /** The newest 20 runs of one job, or of all. */
  runs(id?: number): Promise<TaskRecord[]>;
}
