import { NahidaError } from "../sdk/errors.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, unreachable: 3, unauthorized: 4, problems: 5 } as const;

/** A failed API call. `code` is the API's own, or `unreachable` when no bot answered. */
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
  return code === "unreachable" || code === "unauthorized" ? EXIT[code] : EXIT.failed;
}
