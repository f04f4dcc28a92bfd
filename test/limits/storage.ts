// Runs in workerd. The limits of SQLite in objects and in D1, and the Free plan's daily quotas.
import { Buffer } from "node:buffer";
import { spend, violation } from "./invocations.ts";
import { each, wrap } from "./wrap.ts";

const MAX_ROW = 2_000_000;
/** The limits that local workerd has too. They are reported here, since the bot may catch the error. */
const REFUSED =
  /too many SQL variables|pattern too complex|statement too long|string or blob too big|too many terms in compound|too many arguments on function|too many columns/;
const WRITES = /^\s*(insert|update|delete|replace|create|drop|alter)\b|\)\s*(insert|update|delete)\b/i;

const QUOTAS = {
  objectWrites: "Exceeded allowed rows written in Durable Objects free tier.",
  d1Writes:
    "D1_ERROR: Your account has exceeded D1's free tier daily row write limit. Upgrade to a paid plan or wait until tomorrow (midnight UTC) to continue.",
  d1Reads:
    "D1_ERROR: Your account has exceeded D1's free tier daily row read limit. Upgrade to a paid plan or wait until tomorrow (midnight UTC) to continue.",
};
let exhausted = [];

export function exhaust(quotas) {
  exhausted = quotas;
}

function draw(quota) {
  if (exhausted.includes(quota)) throw new Error(QUOTAS[quota]);
}

const sizeOf = (value) => (typeof value === "string" ? Buffer.byteLength(value) : (value?.byteLength ?? 8));

/** Goes by the bound values, so it does not see a row that grows inside SQL. */
function checkRow(query, values) {
  const sizes = values.map(sizeOf);
  const rows = query.split(/\),\s*\(/).length;
  const size = Math.max(...sizes, sizes.reduce((sum, one) => sum + one, 0) / rows);
  if (size > MAX_ROW) throw violation(`a row of more than ${MAX_ROW} bytes in ${query.slice(0, 60)}`);
}

function rethrow(error) {
  const refusal = REFUSED.exec(error.message);
  if (refusal) violation(refusal[0]);
  throw error;
}

function write(call) {
  draw("objectWrites");
  return call();
}

function put(call, [key, value]) {
  checkRow("put", [JSON.stringify([key, value])]);
  return write(call);
}

export function guardStorage(storage) {
  wrap(Object.getPrototypeOf(storage.sql), {
    exec(call, [query, ...values]) {
      checkRow(query, values);
      // Miniflare notes each object's name when it wakes.
      if (WRITES.test(query) && !query.includes("__miniflare")) draw("objectWrites");
      try {
        return call();
      } catch (error) {
        rethrow(error);
      }
    },
  });
  wrap(Object.getPrototypeOf(storage.kv), { put, delete: write });
  wrap(Object.getPrototypeOf(storage), {
    put: async (call, args) => put(call, args),
    ...each(["delete", "setAlarm", "deleteAlarm"], async (call) => write(call)),
  });
}

async function query(call, statements) {
  spend("D1 queries");
  spend("calls to Cloudflare's services");
  draw("d1Reads");
  for (const { statement, params } of statements) {
    // D1 has turned each buffer into an array of its bytes.
    const values = params.map((value) => (Array.isArray(value) ? { byteLength: value.length } : value));
    checkRow(statement, values);
    if (WRITES.test(statement)) draw("d1Writes");
  }
  return call().catch(rethrow);
}

export function guardD1(database) {
  wrap(Object.getPrototypeOf(database), {
    batch: (call, [statements]) => query(call, statements),
    exec: (call, [statement]) => query(call, [{ statement, params: [] }]),
  });
  wrap(
    Object.getPrototypeOf(database.prepare("")),
    each(["run", "all", "raw", "first"], (call, _, statement) => query(call, [statement])),
  );
}
