import { explain, InputError } from "nahida-sdk";
import PQueue from "p-queue";
import * as z from "zod";
import type { Item } from "../../api/route.ts";
import * as routes from "../../api/routes/installed-plugins.ts";
import { DONE } from "../../api/shapes.ts";
import { withTimeout } from "../../core/time.ts";
import { audit } from "../../durable/audit.ts";
import type { Env } from "../../durable/env.ts";
import { checkRelease, hasRemains, putInForce, removeInstallation } from "../../durable/installed/changes.ts";
import { isolateOf, NO_LOADER } from "../../durable/installed/loader.ts";
import { declarationOf } from "../../durable/installed/plugins.ts";
import { recentLines } from "../../durable/installed/recent-lines.ts";
import { SettingsConflict } from "../../durable/settings-changes.ts";
import { grantsOf, readDeclaration } from "../../host/installed/declaration.ts";
import { invoke } from "../../host/installed/isolate.ts";
import {
  addRelease,
  deleteUnusedReleases,
  type Installation,
  MAX_CODE_BYTES,
  type Release,
  readInstallations,
} from "../../store/installed-plugins.ts";
import { HttpError } from "../errors.ts";
import { ADMIN, bodyOf, type Call, databaseOf, handle, notFound } from "./handler.ts";
import { slice } from "./pages.ts";

const MAX_PLUGINS = 50;
const DECLARE_SECONDS = 10;

type Shown = Item<typeof routes.listInstalledPlugins>;
type ShownRelease = NonNullable<Shown["current"]>;

const queues = new WeakMap<DurableObjectStorage, PQueue>();

/** One change at a time, each followed by dropping the code that nothing names any more. */
function change<Result>(
  { env, storage }: Pick<Call, "env" | "storage">,
  work: () => Promise<Result>,
): Promise<Result> {
  const queue = queues.get(storage) ?? new PQueue({ concurrency: 1 });
  queues.set(storage, queue);
  return queue.add(async () => {
    const result = await work().catch((error: unknown) => {
      throw error instanceof SettingsConflict
        ? new HttpError(409, "conflict", error.message, error.fix)
        : error;
    });
    await deleteUnusedReleases(await databaseOf(env), env.BLOBS);
    return result;
  });
}

async function showRelease(env: Env, release: Release, inForce: Release | undefined): Promise<ShownRelease> {
  const declaration = declarationOf(release);
  const { id, name, version, description } = declaration.manifest;
  const { digest, bytes, uploadedAt } = release;
  const permissions = grantsOf(declaration);
  const granted = inForce ? grantsOf(declarationOf(inForce)) : [];
  const ungranted = permissions.filter((line) => !granted.includes(line));
  // Any package can claim the id of a plugin that has gone.
  if (!inForce && (await hasRemains(env, id)))
    ungranted.push(`the settings and data of an earlier plugin ${id}`);
  return { id, name, version, description, digest, bytes, uploadedAt, permissions, ungranted };
}

async function show(
  env: Env,
  { id, current, previous, uploaded }: Installation,
  releases: Release[],
): Promise<Shown> {
  const find = (digest: string | null): Release | undefined => releases.find((one) => one.digest === digest);
  const shown = async (release: Release | undefined): Promise<ShownRelease | undefined> =>
    release && showRelease(env, release, find(current));
  return {
    id,
    current: await shown(find(current)),
    previous: await shown(find(previous)),
    uploaded: await shown(find(uploaded)),
  };
}

async function read(env: Env, id: string): Promise<{ installation: Installation; releases: Release[] }> {
  const { installations, releases } = await readInstallations(await databaseOf(env));
  const installation =
    installations.find((one) => one.id === id) ??
    notFound("installed plugin", "A bundled one is changed in nahida.config.ts.");
  return { installation, releases };
}

function requireLoader(env: Env): void {
  const fix = "On the Workers Paid plan, uncomment it in wrangler.toml. Or use `nahida plugin add --bundle`.";
  if (!env.LOADER) throw new HttpError(501, "no_loader", NO_LOADER, fix);
}

/** Runs the code once, with nothing lent to it, to hear what it is. */
async function releaseOf(env: Env, digest: string, code: Uint8Array): Promise<Release> {
  const readCode = async (): Promise<string> => new TextDecoder().decode(code);
  const isolate = isolateOf(env, { digest }, { readCode, redact: String });
  try {
    const said = await withTimeout(DECLARE_SECONDS, undefined, (signal) =>
      invoke(isolate, { handler: "declare", args: [], context: { signal } }, z.unknown()),
    );
    const declaration = JSON.stringify(readDeclaration(said));
    return {
      digest,
      declaration,
      bytes: code.length,
      uploadedAt: Date.now(),
      consultedFor: null,
      consultation: null,
    };
  } catch (error) {
    throw new InputError(`This plugin cannot be installed. ${explain(error)}`);
  }
}

async function upload(env: Env, code: Uint8Array): Promise<Shown & { uploaded: ShownRelease }> {
  const database = await databaseOf(env);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", code)).toHex();
  const { installations, releases } = await readInstallations(database);
  // Asked again, the same code could claim more than was granted to it.
  const release = releases.find((one) => one.digest === digest) ?? (await releaseOf(env, digest, code));
  const { id } = declarationOf(release).manifest;
  const before = installations.find((one) => one.id === id);
  if (!before && installations.length >= MAX_PLUGINS)
    throw new InputError(`A bot may have ${MAX_PLUGINS} installed plugins.`, { fix: "Remove one." });
  await checkRelease(env, release);
  await addRelease(database, env.BLOBS, { id, release, code });
  const inForce = releases.find((one) => one.digest === before?.current);
  return {
    id,
    ...(before && (await show(env, before, releases))),
    uploaded: await showRelease(env, release, inForce),
  };
}

async function grantAndServe(
  env: Env,
  { id, grant, event }: { id: string; grant: string[]; event: string },
  choose: (installation: Installation) => string | null,
): Promise<Shown & { current: ShownRelease }> {
  requireLoader(env);
  const { installation, releases } = await read(env, id);
  const { current, previous, uploaded } = installation;
  const [release, inForce] = [choose(installation), current].map((digest) =>
    releases.find((one) => one.digest === digest),
  );
  if (!release) return notFound("release", "`nahida plugin list` shows those that are kept.");
  const { digest, version, ungranted } = await showRelease(env, release, inForce);
  const missing = ungranted.filter((line) => !grant.includes(line));
  if (missing.length > 0)
    throw new HttpError(
      403,
      "ungranted",
      `${id} ${version} asks for more: ${missing.join("; ")}.`,
      "Grant these.",
    );
  const next = {
    id,
    current: digest,
    previous: digest === current ? previous : current,
    uploaded: digest === uploaded ? null : uploaded,
  };
  await putInForce(env, next, release);
  await audit(env, {
    ...ADMIN,
    event,
    subject: id,
    detail: { version, digest, granted: ungranted.join("; ") },
  });
  return { ...(await show(env, next, releases)), current: await showRelease(env, release, release) };
}

export const INSTALLED_PLUGINS = [
  handle(routes.listInstalledPlugins, async (paging, { env }) => {
    const { installations, releases } = await readInstallations(await databaseOf(env));
    return slice(await Promise.all(installations.map((one) => show(env, one, releases))), paging);
  }),
  handle(routes.uploadPlugin, async (_, call) => {
    const { env, request } = call;
    const code = await bodyOf(request, MAX_CODE_BYTES.bucket);
    requireLoader(env);
    if (!env.BLOBS && code.length > MAX_CODE_BYTES.database) {
      const message = `With no R2 bucket a plugin may have ${MAX_CODE_BYTES.database} bytes, and this has ${code.length}.`;
      throw new HttpError(413, "too_large", message, "`nahida deploy --r2` adds one.");
    }
    return change(call, () => upload(env, code));
  }),
  handle(routes.installPlugin, ({ digest, grant }, call) =>
    change(call, () =>
      grantAndServe(call.env, { id: call.params.id, grant, event: "plugin.installed" }, (kept) =>
        [kept.uploaded, kept.current].includes(digest) ? digest : null,
      ),
    ),
  ),
  handle(routes.rollBackPlugin, ({ grant }, call) =>
    change(call, () =>
      grantAndServe(
        call.env,
        { id: call.params.id, grant, event: "plugin.rolledBack" },
        (kept) => kept.previous,
      ),
    ),
  ),
  handle(routes.removePlugin, (_, call) =>
    change(call, async () => {
      const { env, params } = call;
      await removeInstallation(env, (await read(env, params.id)).installation, ADMIN);
      recentLines.delete(params.id);
      await audit(env, { ...ADMIN, event: "plugin.removed", subject: params.id });
      return DONE;
    }),
  ),
  handle(routes.readPluginLog, async ({ after }, { params }) => ({
    lines: recentLines.get(params.id)?.filter(({ id }) => id > after) ?? [],
  })),
];
