import { type Payload, readChatId } from "./outgoing.ts";
import { badRequest } from "./refusal.ts";

type Commands = { command: string; description: string }[];

function keyOf({ scope = { type: "default" }, language_code: language = "" }: Payload): string {
  if (!/^(?:[a-z]{2})?$/.test(language)) throw badRequest("invalid language code specified");
  if (scope.type === "chat") return `${readChatId(scope)}/${language}`;
  if (["default", "all_private_chats", "all_group_chats"].includes(scope.type))
    return `${scope.type}/${language}`;
  throw badRequest("can't parse BotCommandScope: Unsupported type specified");
}

/** The bot's command menus, by scope and language. */
export class Menus {
  readonly #menus = new Map<string, Commands>();

  set(payload: Payload): true {
    const { commands } = payload;
    if (!Array.isArray(commands)) throw badRequest("expected an Array of BotCommand");
    if (commands.length > 100) throw badRequest("BOT_COMMANDS_TOO_MUCH");
    for (const { command = "", description = "" } of commands) {
      if (!/^[a-z0-9_]{1,32}$/.test(command)) throw badRequest("BOT_COMMAND_INVALID");
      if (description.trim() === "") throw badRequest("command description must be non-empty");
      if ([...description].length > 256) throw badRequest("command description length must not exceed 256");
    }
    this.#menus.set(keyOf(payload), commands);
    return true;
  }

  delete(payload: Payload): true {
    this.#menus.delete(keyOf(payload));
    return true;
  }

  /** The menu that someone with this app language sees in a chat. */
  shownIn(chatId: number, language = ""): Commands {
    const scopes = [chatId, chatId < 0 ? "all_group_chats" : "all_private_chats", "default"];
    const keys = scopes.flatMap((scope) => [`${scope}/${language}`, `${scope}/`]);
    return keys.map((key) => this.#menus.get(key)).find((menu) => menu?.length) ?? [];
  }
}
