import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installPlugin, uploadPlugin } from "../../../src/api/routes/installed-plugins.ts";
import { bundleForIsolate } from "../../../src/cli/plugin/bundle.ts";
import { localSource } from "../../../src/cli/plugin/source.ts";

export const bundle = (folder) => bundleForIsolate(localSource(folder));
export const fixture = (name) => bundle(join(import.meta.dirname, name));

/** The source of a plugin. `setup` is the body of that function, and `more` further fields, as text. */
export function sourceOf({ setup = "", more = "", ...manifest }) {
  return `
    import { definePlugin, secret } from "nahida-sdk";
    import * as z from "zod";
    const manifest = ${JSON.stringify({ name: "Test", version: "1.0.0", ...manifest })};
    export default definePlugin({ ...manifest, setup(bot) { ${setup} }, ${more} });`;
}

export async function written(plugin) {
  const folder = mkdtempSync(join(tmpdir(), "nahida-written-"));
  writeFileSync(join(folder, "index.ts"), sourceOf(plugin));
  return bundle(folder).finally(() => rmSync(folder, { recursive: true }));
}

/** An isolate that was not made by the CLI, and says of itself whatever the test likes. */
export function forged(declaration, invoke = "return {}") {
  const kinds =
    "tools commands channels providers webhooks schedules lifecycles listeners sockets policies toolSources";
  const empty = Object.fromEntries(kinds.split(" ").map((kind) => [kind, []]));
  const manifest = { id: "forged", name: "Forged", version: "1.0.0", ...declaration.manifest };
  const said = JSON.stringify(JSON.stringify({ format: 1, ...empty, ...declaration, manifest }));
  return `export default { async invoke(call) { if (call.handler === "declare") return { value: ${said} }; ${invoke} } };`;
}

export const upload = async (bot, code) => bot.call(uploadPlugin, {}, { body: await code });

/** Uploads, and grants all that is asked for. */
export async function install(bot, code) {
  const { id, uploaded } = await upload(bot, code);
  return bot.call(installPlugin, { id, digest: uploaded.digest, grant: uploaded.ungranted });
}
