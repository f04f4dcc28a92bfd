import type { Output } from "../../api/route.ts";
import { installPlugin, uploadPlugin } from "../../api/routes/installed-plugins.ts";
import type { Api } from "../api.ts";
import { confirm } from "../questions.ts";
import { note, type TerminalOptions } from "../terminal.ts";

type Installed = Output<typeof installPlugin>;
type Release = Installed["current"];

/** Shows what a release asks for beyond the one in force, and returns that once the owner has agreed. */
export async function askForGrant(
  options: TerminalOptions,
  { id, version, ungranted }: Release,
  inForce: Release | undefined,
): Promise<string[]> {
  if (ungranted.length === 0) return [];
  const asks = inForce ? `asks for more than ${inForce.version} has` : "asks for";
  note([`${id} ${version} ${asks}:`, ...ungranted.map((line) => `  ${line}`)].join("\n"));
  await confirm(options, "Grant this?");
  return ungranted;
}

/** `check` may refuse the upload before it is put in force. */
export async function install(
  api: Api,
  options: TerminalOptions,
  code: string,
  check?: (uploaded: Release, inForce: Release | undefined) => Promise<void>,
): Promise<Installed> {
  const { id, uploaded, current } = await api.call(uploadPlugin, {}, { body: code });
  await check?.(uploaded, current);
  const grant = await askForGrant(options, uploaded, current);
  return api.call(installPlugin, { id, digest: uploaded.digest, grant });
}
