import type { PluginInfo } from "nahida-sdk";
import * as routes from "../../api/routes/plugins.ts";
import { freshBot } from "../../durable/current-bot.ts";
import { type Env, supervisor } from "../../durable/env.ts";
import { infoOf } from "../../host/plugin-states.ts";
import { ADMIN, handle, notFound } from "./handler.ts";
import { slice } from "./pages.ts";

async function turn(env: Env, id: string, isOn: boolean): Promise<PluginInfo> {
  // Here, settings that cannot be read keep their own kind of error.
  await freshBot(env);
  const answer = await supervisor(env).switchPlugin(id, isOn, ADMIN);
  return "plugin" in answer ? answer.plugin : notFound("plugin", answer.unknown.trim() || undefined);
}

export const PLUGINS = [
  handle(routes.listPlugins, async (paging, { env }) =>
    slice((await freshBot(env)).plugins.map(infoOf), paging),
  ),
  handle(routes.enablePlugin, (_, { env, params }) => turn(env, params.id, true)),
  handle(routes.disablePlugin, (_, { env, params }) => turn(env, params.id, false)),
];
