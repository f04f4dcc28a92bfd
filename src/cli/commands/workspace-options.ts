import type { Command } from "commander";
import { remote, YES } from "../options.ts";
import type { Project } from "../project.ts";

const load = () => import("./workspace.ts");

export function addWorkspace(program: Command, project: Project): void {
  const parent = program.command("workspace").description("manage a bot's workspaces and their files");
  remote(parent, "list")
    .description("show the workspaces")
    .action(async (options) => (await load()).list(project, options));
  remote(parent, "create <name>")
    .description("make a workspace")
    .option("--template <name>", "a built-in one, or copy:NAME")
    .option("--description <text>", "what it is for")
    .action(async (name, options) => (await load()).create(project, name, options));
  remote(parent, "default <name>")
    .description("make it the one that new chats start in")
    .action(async (name, options) => (await load()).makeDefault(project, name, options));
  remote(parent, "delete <name>")
    .description("delete a workspace")
    .option(...YES)
    .action(async (name, options) => (await load()).remove(project, name, options));
  remote(parent, "restore <name>")
    .description("bring back a deleted one")
    .action(async (name, options) => (await load()).restore(project, name, options));
  remote(parent, "spaces")
    .description("show the people and groups that have files or facts of their own")
    .action(async (options) => (await load()).spaces(project, options));

  const onFiles = (usage: string): Command =>
    remote(parent, usage)
      .option("-w, --workspace <name>", "which workspace (default: the default one)")
      .option("--space <id>", "whose files, as `workspace spaces` lists them", "shared");
  onFiles("files [folder]")
    .description("show the files")
    .action(async (folder, options) => (await load()).files(project, folder, options));
  onFiles("read <path>")
    .description("print a file")
    .option("-o, --output <file>", "write it there instead")
    .action(async (path, options) => (await load()).read(project, path, options));
  onFiles("write <path> <file>")
    .description("write a file from one on this machine, or from standard input for -")
    .action(async (path, file, options) => (await load()).write(project, path, file, options));
  onFiles("remove <path>")
    .description("delete a file")
    .action(async (path, options) => (await load()).removeFile(project, path, options));
}
