import { WEB_CHANNEL } from "../../sdk/feed.ts";

/** The channels that lead to a chat platform, which the console's own chat does not. */
export function platformsOf(channels: string[]): string[] {
  return channels.filter((id) => id !== WEB_CHANNEL);
}
