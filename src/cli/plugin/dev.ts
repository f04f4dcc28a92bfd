import { setTimeout as sleep } from "node:timers/promises";
import { type BuildResult, context, formatMessages } from "esbuild";
import { readPluginLog } from "../../api/routes/installed-plugins.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { explain } from "../../sdk/errors.ts";
import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { print } from "../terminal.ts";
import { isolateCode, isolateOptions } from "./bundle.ts";
import { install } from "./install.ts";
import { localSource } from "./source.ts";

const POLL_MS = 300;
/** No later save can mend these. */
const FINAL = ["unauthorized", "usage", "cancelled", "no_loader"];

/** Installs a folder again whenever one of its files is saved, and prints its log, until it is stopped. */
export async function dev(project: Project, folder: string, options: RemoteOptions): Promise<void> {
  const source = localSource(folder);
  const stopping = new AbortController();
  const { signal } = stopping;
  const api = findBot(project, options, signal);
  await api.status();
  let built: BuildResult | undefined;
  let id: string | undefined;
  let after = 0;
  let lastFault: string | undefined;
  let lastCode: string | undefined;

  async function reload(result: BuildResult): Promise<void> {
    const hadFault = lastFault !== undefined;
    lastFault = undefined;
    if (result.errors.length > 0)
      throw new Error((await formatMessages(result.errors, { kind: "error" })).join(""));
    const code = isolateCode(source, result);
    // The watcher also fires for a change that the bundle does not show.
    if (code === lastCode && !hadFault) return;
    const { current } = await install(api, options, code);
    lastCode = code;
    if (id !== current.id) after = (await api.call(readPluginLog, { id: current.id })).lines.at(-1)?.id ?? 0;
    id = current.id;
    const { version, digest } = current;
    print(
      options,
      { type: "loaded", id, version, digest },
      `Loaded ${id} ${version} (${digest.slice(0, 8)}).`,
    );
  }

  async function step(): Promise<void> {
    const result = built;
    built = undefined;
    if (result) await reload(result);
    const { lines = [] } = id ? await api.call(readPluginLog, { id, after }) : {};
    for (const { id: place, ...line } of lines) {
      const time = new Date(line.at).toLocaleTimeString();
      print(
        options,
        { type: "log", ...line },
        `${time} ${line.level.toUpperCase()} ${line.event} ${line.fields}`,
      );
      after = place;
    }
  }

  const { plugins = [], ...building } = isolateOptions(source);
  const watcher = await context({
    ...building,
    plugins: [
      ...plugins,
      {
        name: "reload",
        setup: (build) =>
          build.onEnd((result) => {
            built = result;
          }),
      },
    ],
  });
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stopping.abort());
  try {
    await watcher.watch();
    while (!signal.aborted) {
      await step().catch((error: unknown) => {
        if (signal.aborted) return;
        if (error instanceof ApiError && FINAL.includes(error.code)) throw error;
        const message = explain(error).trim();
        if (message !== lastFault) print(options, { type: "error", message }, message);
        lastFault = message;
      });
      await sleep(POLL_MS);
    }
  } finally {
    await watcher.dispose();
  }
}
