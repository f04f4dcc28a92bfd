import { type Command, InvalidArgumentError } from "commander";
import { ADDRESS_RULE, botOrigin } from "../node/address.ts";
import { ApiError } from "../node/exit-codes.ts";
import { DEFAULT_DATA } from "./project.ts";

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 1 to 65535, or 0 for any free one.");
}

export function parseCount(text: string): number {
  if (/^\d{1,9}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export function parseFolder(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Name a folder.");
  return text;
}

export function parseUrl(text: string): string {
  const origin = botOrigin(text);
  if (origin) return origin;
  throw new InvalidArgumentError(ADDRESS_RULE);
}

/** A host name, also as it is copied from a browser. */
export function parseDomain(text: string): string {
  const url = URL.parse(text.includes("://") ? text : `https://${text.trim()}`);
  if (
    url &&
    /^([a-z0-9-]+\.)+[a-z][a-z0-9-]+\/$/.test(url.host + url.pathname) &&
    !url.host.endsWith(".workers.dev")
  )
    return url.host;
  throw new InvalidArgumentError(
    "Give a name under a domain of your Cloudflare account, such as bot.example.com.",
  );
}

export function addVariableName(text: string, earlier: string[] = []): string[] {
  // Commander's own message would quote the text, which may hold the value.
  if (/^[A-Za-z_]\w*$/.test(text)) return [...earlier, text];
  throw new ApiError(
    "usage",
    "--secret takes a name alone, such as OPENAI_API_KEY.",
    "It then asks for the value.",
  );
}

/** Adds a command that works on the bot's folder. */
export function local(parent: Command, name: string): Command {
  return parent
    .command(name)
    .option("--data <folder>", "where state and secrets are kept", parseFolder, DEFAULT_DATA)
    .option("--json", "print JSON, and ask nothing");
}

/** Adds a command that talks to a running bot. Its options are `RemoteOptions`, for `findBot`. */
export function remote(parent: Command, name: string): Command {
  const command = local(parent, name).option("--url <url>", "the bot's address", parseUrl);
  return command.addOption(
    command.createOption("--deployed", "the bot that was deployed from this folder").conflicts("url"),
  );
}

/** For a command that calls `confirm`: `.option(...YES)`. */
export const YES = ["-y, --yes", "go ahead without asking"] as const;
