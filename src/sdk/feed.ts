import type { Reply } from "./chat.ts";

/** The channel whose chats the bot keeps itself. Only the admin token's holder can write there. */
export const WEB_CHANNEL = "web";

/** What a web chat shows, in the place of a platform's own record of it. */
export interface Feed {
  post(reply: Reply): void;
  /** `id` is that of a file which the chat keeps. */
  postFile(id: string, caption: string | undefined): void;
  read(id: string): Promise<Uint8Array | undefined>;
}
