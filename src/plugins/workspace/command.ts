import {
  type Command,
  type CommandContext,
  escapeMarkdown,
  inlineCode,
  type WorkspaceInfo,
  WorkspaceRefused,
} from "nahida-sdk";
import { texts } from "./texts.ts";

function line(info: WorkspaceInfo, { language, timeZone }: CommandContext): string {
  const text = texts[language];
  // Swedish writes dates as ISO 8601 does.
  const day = (at: number): string => new Date(at).toLocaleDateString("sv", { timeZone });
  const { name, description, template, madeAt, madeBy, activeOn, erasedAt } = info;
  const facts = [
    info.isDefault && text.isDefault,
    erasedAt && text.deleted(day(erasedAt)),
    text.template(inlineCode(template)),
    madeAt && text.made(day(madeAt), madeBy && inlineCode(madeBy)),
    text.active(activeOn),
  ];
  return `- ${inlineCode(name)} ${description && `${escapeMarkdown(description)} `}(${facts.filter(Boolean).join("; ")})`;
}

async function answer(args: string, context: CommandContext): Promise<string> {
  const { manage } = context.workspace;
  const text = texts[context.language];
  const [word = "", name, ...rest] = args.split(/\s+/);
  const action = word.toLowerCase();
  const command = (form: string): string => inlineCode(`${context.prefix}workspace ${form}`);
  const here = async (): Promise<string> => text.here(inlineCode(await manage.current()));
  const usage = [text.use, ...text.forms.map((form) => `- ${command(form)}`), "", text.templates].join("\n");

  if (action === "" || action === "show") return `${await here()}\n\n${usage}`;
  if (action === "list") {
    const lines = (await manage.list()).map((info) => line(info, context));
    return `${lines.join("\n")}\n\n${await here()}`;
  }
  if (!name) return usage;
  if (action === "new") {
    const made = await manage.create({ name, template: rest[0], description: rest.slice(1).join(" ") });
    return text.created(inlineCode(made), command(`use ${made}`));
  }
  const more = rest.join(" ").toLowerCase();
  if (action === "delete" && more === "confirm") {
    await manage.delete(name);
    return `${text.gone(inlineCode(name), command(`restore ${name}`))} ${await here()}`;
  }
  if (more) return usage;
  switch (action) {
    case "use":
      await manage.use(name);
      return `${await here()} ${text.switched}`;
    case "default":
      await manage.setDefault(name);
      return `${text.madeDefault(inlineCode(name))} ${await here()}`;
    case "delete": {
      const { files, audiences } = await manage.count(name);
      return text.confirm(inlineCode(name), files, audiences, command(`delete ${name} confirm`));
    }
    case "restore":
      await manage.restore(name);
      return `${text.restored(inlineCode(name))} ${await here()}`;
    default:
      return usage;
  }
}

/** It waits in line behind a run, so a switch never changes the prompt in the middle of one. */
export const workspaceCommand: Command = {
  name: "workspace",
  description: { en: "Show, make or switch workspaces", zh: "查看、创建或切换工作空间" },
  run: (args, context) =>
    answer(args, context).catch((error: unknown) => {
      if (error instanceof WorkspaceRefused) return texts[context.language].refusals[error.reason];
      throw error;
    }),
};
