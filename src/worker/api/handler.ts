import { InputError, readBody } from "nahida-sdk";
import * as z from "zod";
import { type Input, type Output, type Params, type Route, takesQuery } from "../../api/route.ts";
import { recentBot } from "../../durable/current-bot.ts";
import type { Env } from "../../durable/env.ts";
import { type Database, openDatabase } from "../../store/database.ts";
import { HttpError } from "../errors.ts";

/** A text file of 1 MB fits, escaped. */
const MAX_JSON_BYTES = 3_000_000;

/** Who the audit log says it was. */
export const ADMIN = { actor: "admin" };

export interface Call<Parameters = Record<string, string>> {
  env: Env;
  /** The system object's. */
  storage: DurableObjectStorage;
  request: Request;
  /** The origin that the request was made to. */
  origin: string;
  params: Parameters;
  /** Added to a JSON answer. */
  headers: Headers;
}

export interface Handler {
  route: Route;
  serve(call: Call): Promise<Response>;
}

export async function bodyOf(request: Request, maxBytes: number): Promise<Uint8Array> {
  const bytes = await readBody(request, maxBytes);
  if (bytes) return bytes;
  throw new HttpError(413, "too_large", `This request's body may have ${maxBytes} bytes at most.`);
}

export async function jsonBody(request: Request, maxBytes = MAX_JSON_BYTES): Promise<unknown> {
  const text = new TextDecoder().decode(await bodyOf(request, maxBytes));
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    // The parser's own message would quote the body, which may hold a secret.
    throw new InputError("The body is not valid JSON.");
  }
}

async function inputOf(route: Route, request: Request): Promise<unknown> {
  const given = takesQuery(route)
    ? Object.fromEntries(new URL(request.url).searchParams)
    : await jsonBody(request);
  const parsed = route.input?.safeParse(given);
  if (parsed?.error) throw new InputError(z.prettifyError(parsed.error));
  return parsed?.data;
}

/** Joins a route to its work, which gets checked input and returns the output, or a `Response` for a media type. */
export function handle<R extends Route>(
  route: R,
  work: (input: Input<R>, call: Call<Params<R>>) => Promise<NoInfer<Output<R>>>,
): Handler {
  return {
    route,
    async serve(call) {
      // The route's own schema and path made these two, which the compiler cannot follow.
      const output: unknown = await work(
        (await inputOf(route, call.request)) as Input<R>,
        call as Call<Params<R>>,
      );
      return output instanceof Response ? output : Response.json(output, { headers: call.headers });
    },
  };
}

/** D1, migrated if it is new. */
export async function databaseOf(env: Env): Promise<Database> {
  await recentBot(env);
  return openDatabase(env.DB);
}

export function notFound(what: string, fix?: string): never {
  throw new HttpError(404, "not_found", `There is no such ${what}.`, fix);
}

/** A number that came in a path or a cursor. */
export function wholeNumber(text: string, what: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InputError(`${what} is a whole number.`);
  return Number(text);
}
