import type { Attachment, PluginContext } from "nahida-sdk";
import type { SharedConfig } from "./config.ts";
import type { Forwarded, Protocol } from "./protocol.ts";
import { attachmentsOf, textOf } from "./segments.ts";

/** Of the 50 fetches that an invocation has. */
const MAX_FETCHES = 8;
/** No fetch starts after this long, so that a slow one still ends within the host's 30 s. */
const FETCHING_MS = 9000;
const MAX_IMAGES = 4;
const INDENT = "  ";

type Source = { id: string; inline?: () => Forwarded[] };

/** Writes out the merged forwards of one message. All of them, at every level, share one set of limits. */
export class ForwardReader<Config extends SharedConfig> {
  readonly authors = new Set<string>();
  readonly images: Attachment[] = [];
  readonly #lastFetchAt = Date.now() + FETCHING_MS;
  readonly #protocol: Protocol<Config>;
  readonly #self: number;
  readonly #context: PluginContext<Config>;
  readonly #left: { fetches: number; messages: number; chars: number };

  constructor(protocol: Protocol<Config>, self: number, context: PluginContext<Config>) {
    this.#protocol = protocol;
    this.#self = self;
    this.#context = context;
    const { maxForwardMessages, maxForwardChars } = context.config;
    this.#left = { fetches: MAX_FETCHES, messages: maxForwardMessages, chars: maxForwardChars };
  }

  /** `text`, and under it the messages of each forward, indented by level. */
  async after(text: string, ids: string[]): Promise<string> {
    const sources = ids.map((id) => ({ id }));
    return [text, ...(await this.#linesOfAll(sources, 1))].join("\n");
  }

  get #isFull(): boolean {
    return this.#left.messages <= 0 || this.#left.chars <= 0;
  }

  async #linesOfAll(sources: Source[], depth: number): Promise<string[]> {
    const lines: string[] = [];
    for (const source of sources) {
      const mayFetch =
        source.inline !== undefined || (this.#left.fetches-- > 0 && Date.now() < this.#lastFetchAt);
      if (depth > this.#context.config.maxForwardDepth || this.#isFull || !mayFetch)
        return [...lines, `${INDENT.repeat(depth)}[not read: it is past the limits on forwards]`];
      lines.push(...(await this.#linesOf(source, depth)));
    }
    return lines;
  }

  async #linesOf({ id, inline }: Source, depth: number): Promise<string[]> {
    const indent = INDENT.repeat(depth);
    let messages: Forwarded[];
    try {
      messages = inline?.() ?? (await this.#protocol.forward(id, this.#context));
    } catch (error) {
      this.#context.log.warn("qq.forward_unavailable", { error });
      return [`${indent}[its messages could not be fetched]`];
    }

    const lines: string[] = [];
    for (const [index, { name, segments }] of messages.entries()) {
      if (this.#isFull) return [...lines, `${indent}[${messages.length - index} more left out]`];
      // Further lines are marked, so that one of them cannot pass for another person's message.
      const words = textOf(segments, this.#self).replaceAll("\n", `\n${indent}| `);
      const line = `${indent}${name.replace(/\s+/g, " ")}: ${words}`;
      const room = this.#left.chars;
      lines.push(line.length > room ? `${line.slice(0, room).toWellFormed()}…` : line);
      this.#left.chars -= line.length;
      this.#left.messages--;
      this.authors.add(name);

      const images = attachmentsOf(segments).filter(({ kind }) => kind === "image");
      this.images.push(...images.slice(0, MAX_IMAGES - this.images.length));
      const nested = segments.filter((segment) => segment.type === "forward");
      lines.push(...(await this.#linesOfAll(nested, depth + 1)));
    }
    return lines;
  }
}
