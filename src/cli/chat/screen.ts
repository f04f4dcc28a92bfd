import { GrowingText } from "../../api/growing-text.ts";
import type { ChatEvent, ChatItem } from "../../api/routes/chat.ts";
import { ellipsize } from "../../core/clip.ts";
import { withoutEscapes } from "../../core/rich-text/literals.ts";
import { note, printable } from "../terminal.ts";

const MAX_REMARK = 120;

/** What is shown beside the answers. */
function remarkOn(item: ChatItem): string | undefined {
  const brief = (text: string): string => ellipsize(text.replace(/\s+/g, " "), MAX_REMARK);
  if (item.type === "tool") return `[${brief(`${item.name} ${item.arguments}`)}]`;
  if (item.type === "result" && item.isError) return `[${brief(item.text)}]`;
  if (item.type === "file")
    return `[file ${item.file.name}, ${item.file.bytes} bytes] ${item.caption ?? ""}`.trim();
  return undefined;
}

/** Writes answers to standard output as they grow, and tools and files to standard error. */
export class Screen {
  #growing = new GrowingText(withoutEscapes);
  #isMidLine = false;

  show(event: ChatEvent): void {
    this.#write(this.#growing.take(event));
    const remark = event.type === "item" && remarkOn(event.item);
    if (remark) this.remark(remark);
  }

  remark(text: string): void {
    if (this.#isMidLine && process.stdout.isTTY) this.#write("\n");
    note(text);
  }

  /** Ends what has been said, so that the next answer starts afresh. */
  end(): void {
    this.#write(this.#growing.end());
    if (this.#isMidLine) this.#write("\n");
    this.#growing = new GrowingText(withoutEscapes);
  }

  #write(text: string): void {
    if (text === "") return;
    process.stdout.write(printable(text));
    this.#isMidLine = !text.endsWith("\n");
  }
}
