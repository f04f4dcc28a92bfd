import * as z from "zod";

// Workers and the console's content security policy both forbid the `eval` that zod would try.
z.config({ jitless: true });

export const API_ROOT = "/api/v1";
/** Sent with every request that changes something by the login cookie. No page of another origin can add it. */
export const CSRF_HEADER = "x-nahida-request";

/** One operation of the API. It checks the request, writes the OpenAPI document and types both ends. */
export interface Route {
  method: "get" | "post" | "put" | "patch" | "delete";
  /** Parameters are written `:name`. */
  path: string;
  summary: string;
  /** The JSON body or, for a `get`, a `delete` or an upload, the query. */
  input?: z.ZodType<object, object>;
  /** The media type of a body that is handed over unread. The handler limits its size. */
  upload?: string;
  /** The schema of a JSON answer, or the media type of any other. */
  output: z.ZodType | string;
}

export function defineRoute<const Definition extends Route>(definition: Definition): Definition {
  return definition;
}

export const PARAMETER = /:(\w+)/g;

export function takesQuery({ method, upload }: Route): boolean {
  return method === "get" || method === "delete" || upload !== undefined;
}

type Names<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | Names<Tail>
    : Rest
  : never;

export type Params<R extends Route> = Record<Names<R["path"]>, string>;
/** What a caller gives: the path's parameters and the input, in one object. */
export type Given<R extends Route> = Record<Names<R["path"]>, string | number> &
  (R extends { input: infer Schema } ? z.input<Schema> : unknown);
export type Input<R extends Route> = R extends { input: infer Schema } ? z.output<Schema> : undefined;
export type Output<R extends Route> = R["output"] extends string ? Response : z.output<R["output"]>;
/** One item of a paged list. */
export type Item<R extends Route> = Output<R> extends { items: (infer One)[] } ? One : never;
