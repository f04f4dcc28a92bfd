import { InputError } from "nahida-sdk";
import * as z from "zod";
import type { Env } from "../../durable/env.ts";

export interface Call {
  env: Env;
  /** The origin that the request was made to. */
  origin: string;
  params: Record<string, string>;
}

/** One operation of the API. Its schemas check the request and write the OpenAPI document. */
export interface Route<Input = unknown, Output = unknown> {
  method: "get" | "post" | "patch" | "delete";
  /** Parameters are written `:name`. */
  path: string;
  summary: string;
  /** The query of a `get`, and the JSON body of any other. */
  input?: z.ZodType<Input>;
  output: z.ZodType<Output>;
  handle(input: Input, call: Call): Promise<NoInfer<Output>>;
}

export function route<Input, Output>(definition: Route<Input, Output>): Route {
  return definition;
}

async function jsonBody(request: Request): Promise<unknown> {
  const text = await request.text();
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    // The parser's own message would quote the body, which may hold a secret.
    throw new InputError("The body is not valid JSON.");
  }
}

export async function inputOf({ method, input }: Route, request: Request): Promise<unknown> {
  if (!input) return undefined;
  const parsed = input.safeParse(
    method === "get" ? Object.fromEntries(new URL(request.url).searchParams) : await jsonBody(request),
  );
  if (!parsed.success) throw new InputError(z.prettifyError(parsed.error));
  return parsed.data;
}
