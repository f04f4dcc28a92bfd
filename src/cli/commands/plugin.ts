import { allOf } from "../../api/client.ts";
import type { Item, Output } from "../../api/route.ts";
import { listInstalledPlugins, removePlugin, rollBackPlugin } from "../../api/routes/installed-plugins.ts";
import { disablePlugin, enablePlugin, listPlugins } from "../../api/routes/plugins.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Api } from "../api.ts";
import { askForGrant, install } from "../plugin/install.ts";
import { withSource } from "../plugin/source.ts";
import type { Project } from "../project.ts";
import { confirm } from "../questions.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { columns, endWithProblems, note, print } from "../terminal.ts";

type Installed = Item<typeof listInstalledPlugins>;
type Standing = Output<typeof enablePlugin>;

const allPlugins = (api: Api): Promise<Standing[]> =>
  allOf((cursor) => api.call(listPlugins, { cursor, limit: 200 }));
const allInstalled = (api: Api): Promise<Installed[]> =>
  allOf((cursor) => api.call(listInstalledPlugins, { cursor }));

async function findInstalled(api: Api, id: string): Promise<Installed> {
  const found = (await allInstalled(api)).find((one) => one.id === id);
  if (found) return found;
  throw new ApiError(
    "not_found",
    `No plugin ${id} is installed.`,
    "A bundled one is changed in nahida.config.ts.",
  );
}

function printStanding(options: RemoteOptions, standing: Standing, more: object = {}): void {
  const { id, version, state, reason = "" } = standing;
  print(
    options,
    { ...standing, ...more },
    `${id} ${version} is ${state === "error" ? "in error" : state}. ${reason}`.trim(),
  );
  if (state === "error" || state === "waiting") endWithProblems();
}

async function printInstalled(api: Api, options: RemoteOptions, installed: Installed): Promise<void> {
  const standing = (await allPlugins(api)).find(({ id }) => id === installed.id);
  if (!standing) throw new ApiError("conflict", `${installed.id} was removed meanwhile.`);
  printStanding(options, standing, { installed });
}

async function addBundled(project: Project, given: string, options: RemoteOptions): Promise<void> {
  await confirm(
    options,
    `Bundled, ${given} can read every key and every chat, whatever it declares. Add it?`,
  );
  const { addToConfig } = await import("../plugin/config-file.ts");
  const added = await withSource(given, (source) => addToConfig(project, source));
  print(options, added, `${added.config} lists ${added.file}. Start or deploy the bot again.`);
}

export async function add(
  project: Project,
  given: string,
  options: RemoteOptions & { bundle?: boolean },
): Promise<void> {
  if (options.bundle) return addBundled(project, given, options);
  const api = findBot(project, options);
  const { bundleForIsolate } = await import("../plugin/bundle.ts");
  const installed = await install(
    api,
    options,
    await withSource(given, bundleForIsolate),
    async (next, inForce) => {
      // Any package can claim the id of one that is installed.
      if (!inForce || inForce.digest === next.digest) return;
      const kept = "its settings, its data and what it was granted";
      await confirm(
        options,
        `Replace ${next.id} ${inForce.version} with ${next.version} from ${given}? It gets ${kept}.`,
      );
    },
  );
  await printInstalled(api, options, installed);
}

export async function list(project: Project, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const [standings, installations] = await Promise.all([allPlugins(api), allInstalled(api)]);
  const plugins = standings.map((standing) => {
    const installed = installations.find(({ id, current }) => id === standing.id && current);
    return {
      ...standing,
      kind: installed ? "installed" : standing.builtIn ? "built-in" : "bundled",
      installed,
    };
  });
  const rows = plugins.map(({ id, version, kind, state, reason, installed }) => {
    const previous = installed?.previous ? `Before: ${installed.previous.version}` : "";
    return [id, version, kind, state, reason ?? previous];
  });
  print(options, { plugins }, columns(rows));
  for (const { id, current } of options.json ? [] : installations)
    if (!current) note(`${id} was uploaded, and not granted its permissions. Add it again, or remove it.`);
}

export async function enable(project: Project, id: string, options: RemoteOptions): Promise<void> {
  printStanding(options, await findBot(project, options).call(enablePlugin, { id }));
}

export async function disable(project: Project, id: string, options: RemoteOptions): Promise<void> {
  printStanding(options, await findBot(project, options).call(disablePlugin, { id }));
}

export async function rollback(project: Project, id: string, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const { current, previous } = await findInstalled(api, id);
  if (!previous) throw new ApiError("not_found", `${id} has no previous release.`);
  const grant = await askForGrant(options, previous, current);
  await printInstalled(api, options, await api.call(rollBackPlugin, { id, grant }));
}

export async function remove(project: Project, id: string, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  await findInstalled(api, id);
  await confirm(options, `Remove ${id}, with its settings and all that it has stored?`);
  print(options, await api.call(removePlugin, { id }), `Removed ${id}.`);
}
