// The bot, with faults put into the platform beneath it. Each is logged as `chaos.fault`.
import * as real from "../../src/worker/index.ts";
import { seeded } from "./random.ts";

let random = seeded(0);
let rates = {};

function strikes(fault, place) {
  if (!random.chance(rates[fault] ?? 0)) return false;
  console.log(JSON.stringify({ event: "chaos.fault", fault, place, at: Date.now() }));
  return true;
}

const wrapped = new WeakSet();

function wrap(owner, names, around) {
  if (wrapped.has(owner)) return;
  wrapped.add(owner);
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      return around(() => original.apply(this, args), this, name);
    };
  }
}

/** Half of the failures come after the service has done the work, as when its answer is lost. */
const failing = (fault, message) => async (call, _, name) => {
  if (!strikes(fault, name)) return call();
  if (random.chance(0.5)) await call();
  throw new Error(message);
};

function breakServices({ DB, BLOBS }) {
  const d1 = failing("d1", "D1_ERROR: Network connection lost.");
  wrap(Object.getPrototypeOf(DB), ["batch"], d1);
  wrap(Object.getPrototypeOf(DB.prepare("")), ["run", "all", "raw", "first"], d1);
  const r2 = failing("r2", "We encountered an internal error. Please try again. (10001)");
  wrap(Object.getPrototypeOf(BLOBS), ["put", "get", "delete", "list"], r2);
}

const owners = new WeakMap();

/** A reset comes either before what was just written is on disk, or as soon as it is. */
function mayReset(context) {
  const place = context.id.name;
  if (!strikes("reset", place)) return;
  const reset = () => context.abort("Durable Object reset because its code was updated.");
  if (random.chance(0.5)) reset();
  else void context.storage.sync().then(reset);
}

/** The object may be reset after each of its transactions, and at the end of each of these methods. */
function resettable(Base, methods) {
  wrap(Base.prototype, methods, async (call, object) => {
    const result = await call();
    mayReset(object.ctx);
    return result;
  });
  return class extends Base {
    constructor(context, env) {
      breakServices(env);
      owners.set(context.storage, context);
      wrap(Object.getPrototypeOf(context.storage), ["transactionSync"], (call, storage) => {
        const result = call();
        queueMicrotask(() => mayReset(owners.get(storage)));
        return result;
      });
      super(context, env);
    }
  };
}

export * from "../../src/worker/index.ts";
export const SessionDurableObject = resettable(real.SessionDurableObject, []);
export const GatewayDurableObject = resettable(real.GatewayDurableObject, ["webSocketMessage"]);
export const SystemDurableObject = resettable(real.SystemDurableObject, ["report"]);

export default {
  ...real.default,
  async fetch(request, env, context) {
    breakServices(env);
    if (new URL(request.url).pathname !== "/chaos") return real.default.fetch(request, env, context);
    const order = await request.json();
    [random, rates] = [seeded(order.seed), order.rates];
    return new Response();
  },
};
