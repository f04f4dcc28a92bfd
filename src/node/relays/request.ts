import { once } from "node:events";
import { type ClientRequest, request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { unescape as decoded } from "node:querystring";
import type { Body } from "../../protocol/bodies.ts";
import type { FailureCode, Frame } from "../../protocol/frames.ts";
import { explain } from "../../sdk/errors.ts";
import type { RelaySettings } from "./settings.ts";

/** Those of one connection, and those by which a server or proxy could be led to another site or path. */
const NOT_PASSED =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|forwarded|proxy-.*|x-forwarded-.*|x-(original|rewrite)-ur[il])$/i;
const NO_BODY = [204, 205, 304];
/** Longer than any caller waits. One that was reset cannot abort its request, which would keep its place. */
const SILENT_MS = 900_000;

export type Outcome =
  { status: number; headers: [string, string][]; body?: Body } | { code: FailureCode; message: string };

/** `undefined` if any server could take the path for one outside the relay's own. */
function targetOf(base: string, path: string): URL | undefined {
  if (!path.startsWith("/") || /[^!-~]|#/.test(path)) return undefined;
  const segments = decoded(decoded(path.split("?")[0] ?? "")).split(/[/\\;]/);
  return segments.includes("..") ? undefined : new URL(base + path);
}

async function upload(reader: ReadableStreamDefaultReader<Uint8Array> | undefined, request: ClientRequest) {
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    if (!request.write(part.value)) await once(request, "drain");
  }
  request.end();
}

function bodyOf(response: IncomingMessage, onEnd: () => void): Body {
  const parts = response[Symbol.asyncIterator]();
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (!done) return controller.enqueue(value);
      onEnd();
      controller.close();
    },
    cancel: () => void response.destroy(),
  });
}

/** Makes one request to a relay's service. It follows no redirect, and never tries again. */
export async function requestService(
  relay: RelaySettings,
  { method, path, headers }: Frame<"request">,
  { body, signal, onClose }: { body?: Body; signal: AbortSignal; onClose(): void },
): Promise<Outcome> {
  const target = targetOf(relay.url, path);
  if (!target) return { code: "invalid", message: "The path leads out of the relay." };
  const reader = body?.getReader();
  // Before the bot hears of the end, so that it is not asked for a body that it has withdrawn.
  const stopUpload = (): void => void reader?.cancel().catch(() => undefined);
  let hasConnected = false;
  try {
    const request = (target.protocol === "https:" ? https : http)(target, {
      method,
      // Of two spellings of a name, the later one is sent.
      headers: {
        ...Object.fromEntries(headers.filter(([name]) => !NOT_PASSED.test(name))),
        "accept-encoding": "identity",
        ...relay.headers,
      },
      // On a kept connection that the server has closed, nothing tells whether a request arrived.
      agent: false,
      signal,
    });
    request
      .setTimeout(SILENT_MS, () => request.destroy(new Error("nothing came for 15 minutes")))
      .on("close", stopUpload)
      .on("close", onClose)
      .on("socket", (socket) =>
        socket.once("connect", () => {
          hasConnected = true;
        }),
      );
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject);
      upload(reader, request).catch((error) => request.destroy(error));
    });
    const status = response.statusCode ?? 0;
    const isHttp = status >= 200 && status <= 599;
    const hasBody = isHttp && method !== "HEAD" && !NO_BODY.includes(status);
    if (!hasBody) {
      response.destroy();
      stopUpload();
    }
    if (!isHttp) return { code: "failed", message: `The service answered with the status ${status}.` };
    const passed = Object.entries(response.headersDistinct)
      .filter(([name]) => !NOT_PASSED.test(name))
      .flatMap(([name, values = []]) => values.map((value): [string, string] => [name, value]));
    return { status, headers: passed, body: hasBody ? bodyOf(response, stopUpload) : undefined };
  } catch (error) {
    stopUpload();
    // With several addresses for a name, the error has a code and no message.
    const reason = explain(error) || (error as NodeJS.ErrnoException).code;
    if (hasConnected) return { code: "failed", message: `The service broke off: ${reason}.` };
    return { code: "unreachable", message: `The node cannot reach the service: ${reason}.` };
  }
}
