// Each command loads its own code with `import()`, so that none waits for the libraries of another. It finds its
// bot with remote.ts, prints with terminal.ts, asks with questions.ts, and fails by throwing a `NahidaError`, or
// an `ApiError` to pick the exit code.
import { Command, Option } from "commander";
import { ApiError, EXIT, report } from "../node/exit-codes.ts";
import { explain } from "../sdk/errors.ts";
import { addConfig } from "./commands/config-options.ts";
import { addWorkspace } from "./commands/workspace-options.ts";
import {
  addVariableName,
  local,
  parseCount,
  parseDomain,
  parseFolder,
  parsePort,
  parseUrl,
  remote,
  YES,
} from "./options.ts";
import { addPluginCommands } from "./plugin/command-line.ts";
import { DEFAULT_PORT, projectAt, VERSION } from "./project.ts";

const project = projectAt(process.cwd());
/** A guess until the arguments have been read, which may itself fail. */
let wantsJson = process.argv.includes("--json");

function printFailure(code: string, message: string): void {
  if (wantsJson) console.log(JSON.stringify({ error: { code, message } }));
}

const program = new Command("nahida")
  .description("Run and manage a Nahida bot.")
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride(({ exitCode, message }) => {
    if (exitCode !== 0) printFailure("usage", message.replace(/^error: /, ""));
    process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage);
  });

program
  .command("init")
  .description("make a bot's folder")
  .argument("[folder]", "where", parseFolder, ".")
  .option("--name <name>", "the Worker's name on Cloudflare (default: the folder's)")
  .option("--json", "print JSON, and ask nothing")
  .option(...YES)
  .action(async (folder, options) => (await import("./commands/init.ts")).init(folder, options));

local(program, "start")
  .description("build the bot if it has changed, and run it on this machine")
  .option("--port <number>", "the port on 127.0.0.1", parsePort, DEFAULT_PORT)
  .option("-d, --detach", "leave it running in the background")
  .addOption(new Option("--as-background").hideHelp())
  .action(async (options) => {
    if (options.detach) return (await import("./background.ts")).startInBackground(options);
    if (options.json) throw new ApiError("usage", "--json is for `start --detach`.");
    return (await import("./commands/start.ts")).start(project, options);
  });

local(program, "stop")
  .description("stop the bot on this machine")
  .action(async (options) => (await import("./commands/stop.ts")).stop(options));

local(program, "deploy")
  .description("put the bot on Cloudflare, set its secrets and register its webhooks")
  .option("--dry-run", "build and check it, with no account, and upload nothing")
  .option("--domain <name>", "serve it at a domain of your Cloudflare account too", parseDomain)
  .option("--no-domain", "go back to the address under workers.dev")
  .option("--r2", "keep large files in R2, which needs a payment method")
  .option("--no-r2", "keep them in the bot's databases, as a new bot does")
  .option("--secret <name>", "upload this variable; can be repeated", addVariableName)
  .option("--new-token", "replace the admin token")
  .option("--url <url>", "where this machine reaches the bot, if not at its own address", parseUrl)
  .option("--wait <seconds>", "how long to wait for it to answer", parseCount, 120)
  .option("--no-trial", "do not try the settings on this machine first")
  .option(...YES)
  .action(async (options) => (await import("./commands/deploy.ts")).deploy(project, options));

program
  .command("build")
  .description("bundle the bot into dist/worker")
  .action(async () => (await import("./commands/build.ts")).build(project));

remote(program, "status")
  .description("show a running bot's model, channels and problems")
  .action(async (options) => (await import("./commands/status.ts")).status(project, options));

remote(program, "setup")
  .description("register a deployed bot's webhooks and show the claim code")
  .option("--public-url <url>", "where webhooks reach the bot (default: --url, if it is https)", parseUrl)
  .action(async (options) => (await import("./commands/setup.ts")).setup(project, options));

remote(program, "chat")
  .description("talk to the bot as an owner, or send one message and print the answer")
  .argument("[message...]", "what to say (default: standard input, or a conversation in a terminal)")
  .option("--chat <name>", "which web chat", "main")
  .option("--file <path>", "send a file along; repeat it for more", (path, all: string[] = []) => [
    ...all,
    path,
  ])
  .option("--save <folder>", "where to put the files that the bot sends", parseFolder)
  .action(async (words, options) => (await import("./commands/chat.ts")).chat(project, words, options));

remote(program, "logs")
  .description("show the bot's recent runs, errors and audit events")
  .option("-n, --lines <number>", "how many to start with, up to 200", parseCount, 50)
  .option("-f, --follow", "go on showing new ones")
  .action(async (options) => (await import("./commands/logs.ts")).logs(project, options));

addConfig(program, project);
addWorkspace(program, project);

remote(program, "backup")
  .description("save all that a running bot holds in one file")
  .argument("[file]", "the file, or a folder for it (default: a dated name, here)")
  .action(async (file, options) => (await import("./commands/backup.ts")).backup(project, file, options));

remote(program, "restore")
  .description("load a backup into an empty bot")
  .argument("<file>")
  .option("--check", "only check that the file is whole")
  .option("--replace", "delete the files, people and plugin data of a bot that has no session yet")
  .option("--ignore-key", "go ahead although the bot has another NAHIDA_SECRET_KEY")
  .action(async (file, options) => (await import("./commands/backup.ts")).restore(project, file, options));

remote(program, "doctor")
  .description("check a bot and all that it depends on, and say what to do")
  .option("--public-url <url>", "where webhooks reach the bot (default: --url, if it is https)", parseUrl)
  .option("--no-model-calls", "spend no tokens on trying the models")
  .option("--report <file>", "also write a redacted report, to pass on")
  .action(async (options) => (await import("./commands/doctor.ts")).doctor(project, options));

remote(program, "import")
  .description("carry over an OpenClaw workspace, or the config.yaml of the Python nahida-bot")
  .argument("<path>", "the folder or the file")
  .option("--person <identity>", "the owner who gets the private files and memory (default: the only one)")
  .option("--workspace <name>", "where the files go (default: the default one)")
  .option("--replace", "also replace files and settings that the bot has")
  .option("--dry-run", "only show what was read; it needs no bot")
  .action(async (path, options) => (await import("./commands/import.ts")).importFrom(project, path, options));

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

remote(node, "pair")
  .description("print the command that pairs a machine")
  .argument("<name>", "what the node is to be called")
  .option("--relay <names...>", "what it may relay")
  .action(async (name, options) => (await import("./commands/nodes.ts")).pair(project, name, options));

remote(node, "list")
  .description("show the paired nodes")
  .action(async (options) => (await import("./commands/nodes.ts")).list(project, options));

remote(node, "revoke")
  .description("disconnect a node for good")
  .argument("<name>")
  .action(async (name, options) => (await import("./commands/nodes.ts")).revoke(project, name, options));

addPluginCommands(program, project);

program
  .command("wrangler")
  .description("run the wrangler that comes with Nahida, as in `nahida wrangler login`")
  .helpOption(false)
  .allowUnknownOption()
  .allowExcessArguments()
  .action(async () => {
    process.exitCode = await (await import("./deploy/wrangler.ts")).passToWrangler(process.argv.slice(3));
  });

program.hook("preAction", (_, command) => {
  wantsJson = command.opts().json === true;
});

try {
  await program.parseAsync();
} catch (error) {
  printFailure(error instanceof ApiError ? error.code : "failed", explain(error));
  report(error);
}
