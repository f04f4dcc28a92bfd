export const ADDRESS_RULE = "Give an https:// address. Plain http:// is for this machine only.";

/** The origin of a bot's address as people type it. `undefined` if a token would travel to it unencrypted. */
export function botOrigin(text: string): string | undefined {
  const whole = text.includes("://") ? text : `https://${text.trim()}`;
  if (!URL.canParse(whole)) return undefined;
  const url = new URL(whole);
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname);
  if (local && !text.includes("://")) url.protocol = "http:";
  return url.protocol === "https:" || (url.protocol === "http:" && local) ? url.origin : undefined;
}
