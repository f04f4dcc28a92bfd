import { EventEmitter, once } from "node:events";
import { type Runtime, WORKER_NAME } from "../src/cli/runtime.ts";

/** Calls the Chrome DevTools Protocol in the isolate of a runtime that has `unsafeInspector`. */
export async function inspect({ miniflare }: Runtime) {
  const socket = new WebSocket(new URL(`/core:user:${WORKER_NAME}`, await miniflare.getInspectorURL()));
  const answers = new EventEmitter();
  socket.addEventListener("message", ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    answers.emit(error ? "error" : String(id), error ? new Error(error.message) : result);
  });
  await once(socket, "open", { signal: AbortSignal.timeout(10_000) });
  let lastId = 0;
  return {
    async call(method: string, params: object = {}) {
      socket.send(JSON.stringify({ id: ++lastId, method, params }));
      const [result] = await once(answers, String(lastId), { signal: AbortSignal.timeout(60_000) });
      return result;
    },
    [Symbol.dispose]: () => socket.close(),
  };
}
