import { ApiError } from "../../node/exit-codes.ts";
import { newSecret, SECRETS } from "../data-folder.ts";
import { askText } from "../questions.ts";
import type { TerminalOptions } from "../terminal.ts";
import type { Variables } from "../variables.ts";

export interface SecretOptions extends TerminalOptions {
  secret?: string[];
  newToken?: boolean;
}

export interface Known {
  /** What .dev.vars holds. */
  file: Variables;
  /** What the folder remembers of the last deploy. */
  record: Variables;
  /** The key of the bot on this machine. A new bot shares it, so that it can take that one's backup. */
  localKey: string | undefined;
  /** The names under `[vars]`, which no secret may share. */
  vars: string[];
  /** The names of the secrets that the Worker has. */
  existing: string[];
}

const fromShell = (name: string): string | undefined => process.env[name]?.trim() || undefined;

async function named(options: SecretOptions, name: string, { file, vars }: Known): Promise<string> {
  if (SECRETS.includes(name)) {
    const fix =
      "Use --new-token for another admin token. The key stays, since what is saved is encrypted with it.";
    throw new ApiError("usage", `--secret does not set ${name}.`, fix);
  }
  if (vars.includes(name))
    throw new ApiError("usage", `${name} is under [vars] in wrangler.toml.`, "Change it there.");
  return (
    fromShell(name) ??
    file[name] ??
    askText(options, {
      message: `What is ${name}?`,
      otherwise: "Set it in the environment or in .dev.vars.",
      secret: true,
      check: (value) => (value ? undefined : "It cannot be empty."),
    })
  );
}

/**
 * The secrets to upload, and the admin token that will then be in force. A new bot gets all of .dev.vars. Later
 * that file may be set up for a test bot, so only what is named goes up. The Worker's key is never replaced.
 */
export async function planSecrets(
  options: SecretOptions,
  known: Known,
): Promise<{ upload: Variables; token: string }> {
  const { file, record, vars, existing } = known;
  const upload: Variables = {};
  if (!existing.includes("NAHIDA_SECRET_KEY")) {
    const skipped = [...SECRETS, ...vars, ...existing];
    // Wrangler's own credentials are no business of the Worker's.
    const isForBot = (name: string): boolean =>
      !skipped.includes(name) && !/^(CLOUDFLARE|WRANGLER)_/.test(name);
    Object.assign(upload, Object.fromEntries(Object.entries(file).filter(([name]) => isForBot(name))));
    upload.NAHIDA_SECRET_KEY =
      fromShell("NAHIDA_SECRET_KEY") ?? record.NAHIDA_SECRET_KEY ?? known.localKey ?? newSecret();
  }
  for (const name of options.secret ?? []) upload[name] = await named(options, name, known);

  const kept = fromShell("NAHIDA_ADMIN_TOKEN") ?? (options.newToken ? undefined : record.NAHIDA_ADMIN_TOKEN);
  if (options.newToken || !existing.includes("NAHIDA_ADMIN_TOKEN")) {
    const token = kept ?? newSecret();
    return { upload: { ...upload, NAHIDA_ADMIN_TOKEN: token }, token };
  }
  if (kept) return { upload, token: kept };
  throw new ApiError(
    "unauthorized",
    "This Worker has an admin token that this folder does not know, so nothing was deployed.",
    "Set NAHIDA_ADMIN_TOKEN, or add --new-token to replace it. For a second bot, change the name in wrangler.toml.",
  );
}
