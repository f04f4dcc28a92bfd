import { Command, InvalidArgumentError } from "commander";
import { explain, NahidaError } from "../sdk/errors.ts";
import { EXIT, exitCodeFor } from "./exit-codes.ts";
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
  const url = URL.parse(text.includes("://") ? text : `https://${text.trim()}`);
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(url?.hostname ?? "");
  if (url && local && !text.includes("://")) url.protocol = "http:";
  if (url?.protocol === "https:" || (url?.protocol === "http:" && local)) return url.origin;
  throw new InvalidArgumentError("Give an https:// address. Plain http:// is for this machine only.");
}

const project = projectAt(process.cwd());
const program = new Command("nahida")
  .description("Run and manage a Nahida bot.")
  .version(VERSION)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));

/** A command that talks to a running bot. */
function remote(name: string): Command {
  return program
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

try {
  await program.parseAsync();
} catch (error) {
  // An error from the system names its cause and its file. Any other is a bug, and needs its stack.
  const expected = error instanceof NahidaError || (error instanceof Error && "syscall" in error);
  if (program.commands.some((command) => command.opts().json)) {
    console.log(JSON.stringify({ error: { message: explain(error) } }));
  }
  console.error(expected ? explain(error) : error);
  process.exitCode = exitCodeFor(error);
}
