import type { BotCommandScope } from "grammy/types";
import type { Menu } from "nahida-sdk";
import { type Context, callApi } from "./api.ts";

const MAX_COMMANDS = 100;
const MAX_DESCRIPTION = 256;
const NAME = /^[a-z0-9_]{1,32}$/;

function scopeOf(where: Menu["where"]): BotCommandScope {
  if (typeof where === "string") return { type: `all_${where}_chats` };
  return { type: "chat", chat_id: Number(where.id) };
}

export async function setMenu(menu: Menu, context: Context): Promise<void> {
  const audience = { scope: scopeOf(menu.where), language_code: menu.language };
  // One entry that breaks a rule would fail the whole menu.
  const commands = menu.commands
    .filter(({ name }) => NAME.test(name))
    .slice(0, MAX_COMMANDS)
    .map(({ name, description }) => ({
      command: name,
      description: [...description.trim()].slice(0, MAX_DESCRIPTION).join("") || name,
    }));
  await callApi(context, (api) =>
    commands.length > 0 ? api.setMyCommands({ ...audience, commands }) : api.deleteMyCommands(audience),
  );
}
