/**
 * Makes text safe to put in a line of Markdown: it shows as typed, on that one line.
 *
 * @example `Hello, ${escapeMarkdown(caller.name)}.`
 */
export function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

function fenceFor(text: string, least: number): string {
  let longest = least - 1;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return "`".repeat(longest + 1);
}

/**
 * Markdown for a piece of inline code that the text cannot break out of.
 *
 * @example `Now using ${inlineCode(model)}.`
 */
export function inlineCode(text: string): string {
  const fence = fenceFor(text, 1);
  const line = text.replace(/\s+/g, " ");
  return line.includes("`") ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/**
 * Markdown for a code block that the text cannot break out of.
 *
 * @example codeBlock(JSON.stringify(input, null, 2), "json")
 */
export function codeBlock(text: string, language = ""): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}
