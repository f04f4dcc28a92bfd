import { parseDocument } from "yaml";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?=\n|$)/s;

/**
 * A SKILL.md as the bot takes it. OpenClaw reads front matter line by line, so it lets a colon stand unquoted,
 * and it fills in `{baseDir}`.
 */
export function adaptSkill(text: string, name: string): { content: string; needsMachine: boolean } {
  const content = text.replaceAll("{baseDir}", `skills/${name}`).replace(FRONT_MATTER, (_, given: string) => {
    const quoted =
      parseDocument(given).errors.length === 0
        ? given
        : given.replace(
            /^(description:\s*)([^"'|>\s].*)$/m,
            (_line, key: string, value: string) => key + JSON.stringify(value.trim()),
          );
    const named = /^name\s*:/m.test(quoted) ? quoted : `name: ${JSON.stringify(name)}\n${quoted}`;
    return `---\n${named}\n---`;
  });
  return {
    content,
    needsMachine: /\b(bins|anyBins|env)\b["']?\s*:/.test(FRONT_MATTER.exec(text)?.[1] ?? ""),
  };
}
