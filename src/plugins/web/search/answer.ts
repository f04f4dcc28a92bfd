import { NahidaError, type PluginContext } from "nahida-sdk";
import type * as z from "zod";
import { bytesOf, request } from "../http.ts";
import type { SearchConfig } from "./config.ts";

const MAX_BYTES = 1_000_000;

export type SearchContext = PluginContext<SearchConfig>;

export interface Result {
  title: string;
  url: string;
  snippet: string;
}

export interface Answer {
  status: number;
  text: string;
}

export async function ask(...parameters: Parameters<typeof request>): Promise<Answer> {
  const response = await request(...parameters);
  return { status: response.status, text: new TextDecoder().decode(await bytesOf(response, MAX_BYTES)) };
}

export function failure(engine: string, { status }: Answer): NahidaError {
  if (status === 429)
    return new NahidaError(`${engine} refused the search: its rate limit is reached.`, { fix: "Try later." });
  const what = status === 200 ? "in a form that is not understood, which may be a block page" : status;
  return new NahidaError(`${engine} answered ${what}.`, { fix: "Try later." });
}

export function parsed<Body>(engine: string, answer: Answer, schema: z.ZodType<Body>): Body {
  if (answer.status !== 200) throw failure(engine, answer);
  try {
    return schema.parse(JSON.parse(answer.text));
  } catch {
    throw failure(engine, answer);
  }
}
