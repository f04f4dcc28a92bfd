import type { Entity } from "./html.ts";

const DETECTED = {
  url: /(?:https?:\/\/|www\.)[^\s<>"]+/gu,
  bot_command: /(?<![\p{L}\p{N}_/<>])\/\w{1,64}(?:@\w{3,32})?(?![\p{L}\p{N}_/<>])/gu,
  mention: /(?<![\p{L}\p{N}_])@\w{4,32}(?![\p{L}\p{N}_])/gu,
};

function overlap(a: Entity, b: Entity): boolean {
  return a.offset < b.offset + b.length && b.offset < a.offset + a.length;
}

/** The entities that Telegram finds by itself in any text. Of two that overlap, the first stays. */
export function detectEntities(text: string): Entity[] | undefined {
  const found = Object.entries(DETECTED).flatMap(([type, pattern]) =>
    Array.from(text.matchAll(pattern), (match) => ({ type, offset: match.index, length: match[0].length })),
  );
  const entities: Entity[] = [];
  for (const entity of found.sort((a, b) => a.offset - b.offset)) {
    const last = entities.at(-1);
    if (!last || !overlap(last, entity)) entities.push(entity);
  }
  return entities.length > 0 ? entities : undefined;
}

/** Telegram finds nothing inside code or a link's label. */
export function findMentions(text: string, given: Entity[]): string[] {
  if (!text.includes("@")) return [];
  const opaque = given.filter(({ type }) => ["code", "pre", "text_link"].includes(type));
  return (detectEntities(text) ?? [])
    .filter((entity) => entity.type === "mention" && !opaque.some((other) => overlap(entity, other)))
    .map(({ offset, length }) => text.slice(offset, offset + length));
}
