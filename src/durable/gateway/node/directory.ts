import { InputError, type NodeInfo, type NodePairing } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import { hashOfCode, newSecretCode } from "../../../core/codes.ts";
import { MINUTE } from "../../../core/time.ts";
import { BUNDLE_PATH, NODE_NAME } from "../../../protocol/frames.ts";
import { openDatabase } from "../../../store/database.ts";
import { deleteNode, listNodeNames, openNodeCode, redeemNodeCode } from "../../../store/nodes.ts";
import { type Actor, audit } from "../../audit.ts";
import { recentBot } from "../../current-bot.ts";
import type { Env } from "../../env.ts";
import type { GatewayDurableObject } from "../object.ts";
import { NODE_PREFIX } from "./names.ts";

const CODE_LIFE = 10 * MINUTE;
/** Listing asks each node's gateway, and an invocation may make 1,000 such calls. */
const MAX_NODES = 250;
const MAX_RELAYS = 20;

export type GatewayStub = DurableObjectStub<GatewayDurableObject>;

/** A name as it is stored. Phones capitalise what people type. */
export function nameOf(typed: string): string {
  const name = typed.trim().toLowerCase();
  if (NODE_NAME.test(name)) return name;
  const rule = "Use 1 to 32 of a-z, 0-9 and -, starting with a letter or digit.";
  throw new InputError(`${JSON.stringify(ellipsize(typed, 40))} cannot be a name. ${rule}`);
}

export function gatewayOf(env: Env, name: string): GatewayStub {
  return env.GATEWAYS.getByName(NODE_PREFIX + name);
}

async function pairedNames(env: Env): Promise<string[]> {
  // Migrates a new database.
  await recentBot(env);
  return listNodeNames(openDatabase(env.DB));
}

export async function listNodes(env: Env): Promise<NodeInfo[]> {
  const names = await pairedNames(env);
  const described = await Promise.all(names.map((name) => gatewayOf(env, name).describeNode()));
  return described.flatMap((node) => (node ? [node.info] : []));
}

export async function openPairing(
  env: Env,
  by: Actor,
  { origin, ...given }: { name: string; relays: string[]; origin: string },
): Promise<NodePairing> {
  const name = nameOf(given.name);
  const relays = [...new Set(given.relays.map(nameOf))];
  const paired = await pairedNames(env);
  if (paired.includes(name))
    throw new InputError(`${name} is paired already. Revoke it, or choose another name.`);
  if (paired.length >= MAX_NODES) throw new InputError(`A bot may have ${MAX_NODES} nodes at most.`);
  if (relays.length > MAX_RELAYS) throw new InputError(`A node may have ${MAX_RELAYS} relays at most.`);
  // It goes into a shell unquoted, since no quotes suit every shell.
  if (!/^https?:\/\/[\w.:[\]-]+$/.test(origin))
    throw new InputError("The bot's address is not a plain host.");

  const code = newSecretCode();
  const expiresAt = Date.now() + CODE_LIFE;
  const hash = await hashOfCode((await recentBot(env)).secretKey, { purpose: "node", code });
  await openNodeCode(openDatabase(env.DB), { name, hash, relays, expiresAt });
  await audit(env, { event: "node.invited", subject: name, ...by, detail: { relays: relays.join(" ") } });
  const download = `curl -fsSo nahida.mjs ${origin}${BUNDLE_PATH}`;
  return {
    name,
    code,
    expiresAt,
    command: `${download} && node nahida.mjs node run --url ${origin} --pair ${code}`,
  };
}

/** `undefined` if the code is unknown, used or out of date. */
export async function redeemPairing(
  env: Env,
  code: string,
): Promise<{ name: string; token: string } | undefined> {
  const { secretKey, settings } = await recentBot(env);
  const hash = await hashOfCode(secretKey, { purpose: "node", code });
  const opened = await redeemNodeCode(openDatabase(env.DB), hash);
  if (!opened) return undefined;
  const { name, relays } = opened;
  const gateway = env.GATEWAYS.getByName(NODE_PREFIX + name, { locationHint: settings.locationHint });
  const token = await gateway.enrolNode(relays);
  await audit(env, { event: "node.paired", subject: name });
  return { name, token };
}

/** False if the name has no node and no open code. */
export async function revokeNode(env: Env, by: Actor, typed: string): Promise<boolean> {
  const name = nameOf(typed);
  // The gateway first: if the rest fails, the node is cut off and is still listed to be revoked again.
  if ((await pairedNames(env)).includes(name)) await gatewayOf(env, name).revokeNode();
  if (!(await deleteNode(openDatabase(env.DB), name))) return false;
  await audit(env, { event: "node.revoked", subject: name, ...by });
  return true;
}
