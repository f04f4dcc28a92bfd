import type { Command } from "commander";
import { remote, YES } from "../options.ts";
import type { Project } from "../project.ts";

const actions = () => import("../commands/plugin.ts");

export function addPluginCommands(program: Command, project: Project): void {
  const plugin = program.command("plugin").description("write, install and manage plugins");

  plugin
    .command("new")
    .description("write a plugin with a test into a new folder")
    .argument("<folder>", "its name is the plugin's id")
    .option("--json", "print JSON")
    .action(async (folder, options) => (await import("./new.ts")).newPlugin(folder, options));

  remote(plugin, "add")
    .description("install or update a plugin in a running bot")
    .argument("<source>", "a folder, an npm package or its .tgz")
    .option("--bundle", "add it to nahida.config.ts instead, where it is trusted with everything")
    .option(...YES)
    .action(async (source, options) => (await actions()).add(project, source, options));

  remote(plugin, "dev")
    .description("install a folder again on every save, and show its log")
    .argument("<folder>")
    .option(...YES)
    .action(async (folder, options) => (await import("./dev.ts")).dev(project, folder, options));

  remote(plugin, "list")
    .description("show the plugins and how each stands")
    .action(async (options) => (await actions()).list(project, options));

  for (const [name, description, asks] of [
    ["enable", "switch a plugin on, or give one in error a fresh start", false],
    ["disable", "switch a plugin off", false],
    ["rollback", "return an installed plugin to its previous release", true],
    ["remove", "remove an installed plugin, with its settings and data", true],
  ] as const) {
    const command = remote(plugin, name).description(description).argument("<id>");
    if (asks) command.option(...YES);
    command.action(async (id, options) => (await actions())[name](project, id, options));
  }
}
