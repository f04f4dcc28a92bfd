import { Command, InvalidArgumentError } from "commander";
import { ADDRESS_RULE, botOrigin } from "../node/address.ts";
import { EXIT, report } from "../node/exit-codes.ts";
import { explain } from "../sdk/errors.ts";
import { DEFAULT_DATA, DEFAULT_PORT, projectAt, VERSION } from "./project.ts";

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 1 to 65535, or 0 for any free one.");
}

function parseFolder(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Name a folder.");
  return text;
}

function parseUrl(text: string): string {
  const origin = botOrigin(text);
  if (origin) return origin;
  throw new InvalidArgumentError(ADDRESS_RULE);
}

const project = projectAt(process.cwd());
const program = new Command("nahida")
  .description("Run and manage a Nahida bot.")
  .version(VERSION)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));

/** A command that talks to a running bot. */
function remote(name: string, parent = program): Command {
  return parent
    .command(name)
    .option("--url <url>", "the bot's address (default: the bot that runs on the data folder)", parseUrl)
    .option(
      "--data <folder>",
      "where to find the admin token if NAHIDA_ADMIN_TOKEN is unset",
      parseFolder,
      DEFAULT_DATA,
    )
    .option("--json", "print JSON");
}

// Each command loads its own code, so that none waits for the libraries of another.
program
  .command("start")
  .description("build the bot if it has changed, and run it on this machine")
  .option("--port <number>", "the port on 127.0.0.1", parsePort, DEFAULT_PORT)
  .option("--data <folder>", "where all state is kept", parseFolder, DEFAULT_DATA)
  .action(async (options) => (await import("./commands/start.ts")).start(project, options));

program
  .command("build")
  .description("bundle the bot into dist/worker")
  .action(async () => (await import("./commands/build.ts")).build(project));

remote("status")
  .description("show a running bot's model, channels and problems")
  .action(async (options) => (await import("./commands/status.ts")).status(project, options));

remote("setup")
  .description("register a deployed bot's webhooks and show the claim code")
  .option("--public-url <url>", "where webhooks reach the bot (default: --url, if it is https)", parseUrl)
  .action(async (options) => (await import("./commands/setup.ts")).setup(project, options));

const node = program.command("node").description("run a node, or manage a bot's nodes");

// These two read their own arguments, as they do in the bundle that a bot serves.
for (const [name, description] of [
  ["run", "serve a bot from this machine"],
  ["install", "do so as a service of this user"],
] as const) {
  node
    .command(name)
    .description(description)
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async () => (await import("../node/command-line.ts")).nodeCommand(process.argv.slice(2)));
}

remote("pair", node)
  .description("print the command that pairs a machine")
  .argument("<name>", "what the node is to be called")
  .option("--relay <names...>", "what it may relay")
  .action(async (name, options) => (await import("./commands/nodes.ts")).pair(project, name, options));

remote("list", node)
  .description("show the paired nodes")
  .action(async (options) => (await import("./commands/nodes.ts")).list(project, options));

remote("revoke", node)
  .description("disconnect a node for good")
  .argument("<name>")
  .action(async (name, options) => (await import("./commands/nodes.ts")).revoke(project, name, options));

try {
  await program.parseAsync();
} catch (error) {
  if ([...program.commands, ...node.commands].some((command) => command.opts().json)) {
    console.log(JSON.stringify({ error: { message: explain(error) } }));
  }
  report(error);
}
