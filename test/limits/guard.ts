// Runs in workerd. Holds a Worker and its objects to the Free plan's limits, which local workerd lacks.
import { begin, current, noteInstalledPlugins, spend, violation, within } from "./invocations.ts";
import { exhaust, guardD1, guardStorage } from "./storage.ts";
import { checkAtRest, runningTimers } from "./timers.ts";
import { each, wrap } from "./wrap.ts";

/** What a Worker's handler may load in its 10 ms: the node, which is one string, and what takes the Paid plan. */
const LIGHT_MODULES = /^\.\/(node|plugins)-/;

async function fetched(call) {
  spend("fetches");
  const response = await call();
  // Each hop counts, and there has been one at least.
  if (response.redirected) spend("fetches");
  return response;
}

function served(call) {
  spend("calls to Cloudflare's services");
  return call();
}

function countedStub(call) {
  return new Proxy(call(), {
    get: (stub, name) =>
      typeof stub[name] === "function" ? (...args) => served(() => stub[name](...args)) : stub[name],
  });
}

wrap(globalThis, { fetch: fetched });

/** What a socket's listener does counts against the invocation that opened the socket. */
WebSocket.prototype.addEventListener = function (type, listener, options) {
  const invocation = current();
  const bound = (event) => within(invocation, () => listener(event));
  EventTarget.prototype.addEventListener.call(this, type, bound, options);
};

/** The harness puts a call of this before each `import()` in the bundle. */
globalThis.beforeImport = (name) => {
  if (name.startsWith("./plugins-")) noteInstalledPlugins();
  const invocation = current();
  if (invocation && !invocation.object && !LIGHT_MODULES.test(name))
    violation(`loads ${name} with 10 ms of CPU`);
};

function guardBindings({ DB, BLOBS, PUBLIC_NETWORK, SESSIONS }) {
  guardD1(DB);
  wrap(Object.getPrototypeOf(SESSIONS), each(["get", "getByName"], countedStub));
  if (BLOBS) wrap(Object.getPrototypeOf(BLOBS), each(["head", "get", "put", "delete", "list"], served));
  if (PUBLIC_NETWORK && !Object.hasOwn(PUBLIC_NETWORK, "fetch")) {
    const fetch = PUBLIC_NETWORK.fetch.bind(PUBLIC_NETWORK);
    Object.defineProperty(PUBLIC_NETWORK, "fetch", { value: (...args) => fetched(() => fetch(...args)) });
  }
}

/** An invocation that answers with a stream of events lasts as long as that. */
function endWith(result, end) {
  if (!(result instanceof Response && result.headers.get("content-type")?.includes("event-stream"))) {
    end();
    return result;
  }
  const { readable, writable } = new TransformStream();
  result.body.pipeTo(writable).then(end, end);
  return new Response(readable, result);
}

function invoke(object, method, call) {
  // One method may call another.
  if (current()?.object === object && !current().isOver) return call();
  const invocation = begin(`${method} of ${object.name}`, object);
  object.latest = invocation;
  object.underWay++;
  if (method === "alarm") object.alarm = invocation;
  const end = () => {
    invocation.isOver = true;
    object.underWay--;
    checkAtRest(object);
  };
  return within(invocation, async () => {
    try {
      return endWith(await call(), end);
    } catch (error) {
      end();
      throw error;
    }
  });
}

function methodsOf(Class) {
  const Parent = Object.getPrototypeOf(Class);
  if (!Parent.prototype) return [];
  const own = Object.getOwnPropertyNames(Class.prototype).filter((name) => name !== "constructor");
  return [...own, ...methodsOf(Parent)];
}

/** Each public method, alarm and socket event of the class becomes an invocation. */
export function guardedObject(Base) {
  const objects = new WeakMap();
  class Guarded extends Base {
    constructor(context, env) {
      guardBindings(env);
      guardStorage(context.storage);
      super(context, env);
      objects.set(this, { name: context.id.name, storage: context.storage, underWay: 0 });
    }
  }
  const around = (method) => (call, _, instance) => invoke(objects.get(instance), method, call);
  wrap(Guarded.prototype, Object.fromEntries(methodsOf(Base).map((method) => [method, around(method)])));
  return Guarded;
}

/** Adds `PUT /exhausted-quotas` and `GET /running-timers`, with no authentication: it is for a test's own port. */
export function guardedWorker(worker) {
  return {
    async fetch(request, env, context) {
      guardBindings(env);
      const { pathname } = new URL(request.url);
      if (pathname === "/running-timers") return Response.json(runningTimers());
      if (pathname !== "/exhausted-quotas")
        return within(begin(`${request.method} ${pathname}`), () => worker.fetch(request, env, context));
      exhaust(await request.json());
      return new Response();
    },
    scheduled(controller, env, context) {
      guardBindings(env);
      return within(begin("The cron handler"), () => worker.scheduled(controller, env, context));
    },
  };
}
