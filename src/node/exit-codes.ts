import * as z from "zod";
import { explain, NahidaError } from "../sdk/errors.ts";

export const EXIT = {
  ok: 0,
  failed: 1,
  usage: 2,
  unreachable: 3,
  unauthorized: 4,
  problems: 5,
  cancelled: 130,
} as const;

/** A failure that picks its exit code. `code` is the API's own, or a name in `EXIT`. */
export class ApiError extends NahidaError {
  override name = "ApiError";
  readonly code: string;

  constructor(code: string, message: string, fix?: string) {
    super(message, { fix });
    this.code = code;
  }
}

export function exitCodeFor(error: unknown): number {
  const code = error instanceof ApiError ? error.code : undefined;
  const named = code === "unreachable" || code === "unauthorized" || code === "usage" || code === "cancelled";
  return named ? EXIT[code] : EXIT.failed;
}

/** An error from the system names its cause and its file. Any other that is not ours is a bug, and needs its stack. */
export function report(error: unknown): void {
  const expected = error instanceof NahidaError || (error instanceof Error && "syscall" in error);
  console.error(expected ? explain(error) : error);
  process.exitCode = exitCodeFor(error);
}

const failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), fix: z.string().optional() }),
});

/** The failure that the body of a bot's response tells of. */
export function refusalIn(json: unknown, url: string, status: number | undefined): ApiError {
  const error = failure.safeParse(json).data?.error;
  if (error) return new ApiError(error.code, error.message, error.fix);
  return new ApiError("unreachable", `${url} answered ${status}, but not as a Nahida bot.`);
}
