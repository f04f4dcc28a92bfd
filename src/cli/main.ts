// Each command loads its own code with `import()`, so that none waits for the libraries of another. It finds its
// bot with remote.ts, prints with terminal.ts, asks with questions.ts, and fails by throwing a `NahidaError`, or
// an `ApiError` to pick the exit code.
import { Command } from "commander";
import { ApiError, EXIT, report } from "../node/exit-codes.ts";
import { explain } from "../sdk/errors.ts";
import { parseFolder, parsePort, parseUrl, remote } from "./options.ts";
import { DEFAULT_DATA, DEFAULT_PORT, projectAt, VERSION } from "./project.ts";

const project = projectAt(process.cwd());
const program = new Command("nahida")
  .description("Run and manage a Nahida bot.")
  .version(VERSION)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));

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

let wantsJson = false;
program.hook("preAction", (_, command) => {
  wantsJson = command.opts().json === true;
});

try {
  await program.parseAsync();
} catch (error) {
  const code = error instanceof ApiError ? error.code : "failed";
  if (wantsJson) console.log(JSON.stringify({ error: { code, message: explain(error) } }));
  report(error);
}
