import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const json = (status, body, headers = {}) => Response.json(body, { status, headers });

/**
 * Serves `answer` on a loopback port. Whatever it refuses is listed in `rejections`. A test's `intercept` may
 * answer a call in its place, or take any time.
 */
export async function serve(answer) {
  const fake = { calls: [], rejections: [], intercept: () => undefined };
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const { pathname: path, searchParams } = new URL(request.url, "http://fake");
    const sent = await text(request);
    const body = headers["content-type"] === "application/json" ? JSON.parse(sent) : undefined;
    const call = { method, path, query: Object.fromEntries(searchParams), headers, body };
    fake.calls.push(call);
    const intercepted = await fake.intercept(call);
    const reply = intercepted ?? answer(call);
    const bytes = Buffer.from(await reply.arrayBuffer());
    if (!intercepted && !reply.ok) fake.rejections.push(`${method} ${path}: ${bytes}`);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(bytes);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(fake, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => void server.close().closeAllConnections(),
  });
}
