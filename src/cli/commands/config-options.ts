import type { Command } from "commander";
import { parseCount, remote, YES } from "../options.ts";
import type { Project } from "../project.ts";

const load = () => import("./config.ts");

export function addConfig(program: Command, project: Project): void {
  const config = program.command("config").description("read and change a bot's settings");
  remote(config, "get")
    .description("show the settings in force and where each comes from, with secrets masked")
    .argument("[key]", "one setting or section, such as agent.maxSteps")
    .action(async (key, options) => (await load()).get(project, key, options));
  remote(config, "set")
    .description("save a value")
    .argument("<key>")
    .argument("[value]", "left out, it is asked for or read from standard input, as suits a secret")
    .action(async (key, value, options) => (await load()).set(project, key, value, options));
  remote(config, "unset")
    .description("remove a saved value")
    .argument("<key>")
    .action(async (key, options) => (await load()).unset(project, key, options));
  remote(config, "apply")
    .description("save what a YAML or JSON file changes, all or nothing")
    .argument("<file>")
    .action(async (file, options) => (await load()).apply(project, file, options));
  remote(config, "history")
    .description("show the saved versions")
    .action(async (options) => (await load()).history(project, options));
  remote(config, "rollback")
    .description("return to a saved version")
    .argument("<version>", "0 for none", parseCount)
    .option(...YES)
    .action(async (version, options) => (await load()).rollback(project, version, options));
}
