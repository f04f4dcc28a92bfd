import { explain, type Finding, NahidaError } from "nahida-sdk";
import { driverError } from "../../store/database.ts";

/** How long one check may wait for an outside service. */
export const CHECK_SECONDS = 20;

export function ok(code: string, message: string): Finding {
  return { code, level: "ok", message };
}

export function warning(code: string, message: string, fix: string): Finding {
  return { code, level: "warning", message, fix };
}

export function error(code: string, message: string, fix: string): Finding {
  return { code, level: "error", message, fix };
}

/** `otherwise` is the fix for an error that brings none. */
export function failed(code: string, thrown: unknown, otherwise: string, lead = ""): Finding {
  const cause = driverError(thrown);
  return cause instanceof NahidaError
    ? error(code, lead + cause.message, cause.fix ?? otherwise)
    : error(code, lead + explain(cause), otherwise);
}

/** One of `Bot.problems`, whose last sentence may be its fix. */
export function problem(code: string, text: string, otherwise: string): Finding {
  const [, message = text, fix = otherwise] =
    /^(.*\.) ((?:Set|Use|Give|Copy|Tag|Did you mean) .*)$/s.exec(text) ?? [];
  return warning(code, message, fix);
}
