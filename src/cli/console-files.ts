import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Request, Response } from "miniflare";
import { CONSOLE_FOLDER } from "./build-console.ts";

const TYPES: Record<string, string> = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };

/** Stands in for Cloudflare's static assets. Miniflare's own would put three more Workers before every request. */
export async function serveConsoleFile({ url }: Request): Promise<Response> {
  const [, name, ending = ""] = /^\/console\/([\w-]+\.(js|css|svg))$/.exec(new URL(url).pathname) ?? [];
  const body = name && (await readFile(join(CONSOLE_FOLDER, name)).catch(() => undefined));
  if (!body) return new Response("There is no such file.", { status: 404 });
  return new Response(body, {
    headers: { "content-type": `${TYPES[ending]}; charset=utf-8`, "cache-control": "no-cache" },
  });
}
