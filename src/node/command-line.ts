import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { explain } from "../sdk/errors.ts";
import { ADDRESS_RULE, botOrigin } from "./address.ts";
import { CAPABILITIES } from "./capabilities/index.ts";
import { credentialsFor } from "./credentials.ts";
import { EXIT } from "./exit-codes.ts";
import { install } from "./install.ts";
import { runNode } from "./node.ts";
import { readOffers, readRelays } from "./settings.ts";

const USAGE = `Usage: nahida node run|install [options]

  run              serve a bot from this machine
  install          do so as a service of this user, from now on

  --url URL        the bot's address (default: the one that the node was paired with)
  --pair CODE      a code from /nodes pair
  --home DIR       where the node keeps its token and node.yaml (default: ~/.nahida-node)
  --allow PROGRAM  run it unasked for an owner in private, until the conversation holds outside text
  --trust PROGRAM  run it unasked for an owner in private, after outside text too
  --dry-run        for install: print the service instead of installing it`;

/** Commander is not used, since it needs Node 22. */
function parse(args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      url: { type: "string" },
      pair: { type: "string" },
      home: { type: "string" },
      allow: { type: "string", multiple: true },
      trust: { type: "string", multiple: true },
      "dry-run": { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { home = join(homedir(), ".nahida-node"), allow = [], trust = [] } = values;
  const command = /^node (run|install)$/.exec(positionals.join(" "))?.[1];
  const url = values.url === undefined ? undefined : botOrigin(values.url);
  if (!command && !values.help) throw new Error("Name one command: node run, or node install.");
  if (values.url !== undefined && !url) throw new Error(ADDRESS_RULE);
  if (home.trim() === "") throw new Error("Name a folder with --home.");
  if (values["dry-run"] && command === "run") throw new Error("--dry-run is for install only.");
  if ([...allow, ...trust].some((name) => /^\*?$/.test(name) || /\s/.test(basename(name))))
    throw new Error("--allow and --trust take one program each. Other rules go in node.yaml.");
  return { ...values, command, url, home: resolve(home), allow, trust };
}

function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  return stopping.signal;
}

/** `nahida node run` and `nahida node install`, in a clone and in the bundle that a bot serves. */
export async function nodeCommand(args: string[]): Promise<void> {
  let options: ReturnType<typeof parse>;
  try {
    options = parse(args);
  } catch (error) {
    console.error(`${explain(error)}\n\n${USAGE}`);
    process.exitCode = EXIT.usage;
    return;
  }
  if (options.help) return console.log(USAGE);

  const { home, allow, trust } = options;
  // Before pairing, so that a mistake in the file does not use up the code.
  const offers = readOffers(home, CAPABILITIES);
  const relays = readRelays(home);
  const credentials = await credentialsFor(home, options.url, options.pair);
  if (options.command === "install") {
    const program = [process.execPath, realpathSync(process.argv[1] ?? "")];
    const rules = [...allow.map((name) => `--allow=${name}`), ...trust.map((name) => `--trust=${name}`)];
    const argv = [...program, "node", "run", "--url", credentials.url, "--home", home, ...rules];
    return install({ name: credentials.name, home, argv }, { isDryRun: options["dry-run"] ?? false });
  }
  const policy = offers.get("exec")?.policy;
  policy?.allow.push(...allow.map((program) => [program]));
  policy?.trust.push(...trust.map((program) => [program]));
  await runNode({ home, credentials, offers, relays, signal: stopSignal(), log: console.log });
  console.log("Stopped.");
}
