import { type Dirent, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { ApiError } from "../../node/exit-codes.ts";
import { readTextFile } from "../../node/text-file.ts";
import { explain } from "../../sdk/errors.ts";
import { factsIn } from "./facts.ts";
import { emptyPlan, type Plan } from "./plan.ts";
import { adaptSkill } from "./skills.ts";

const MAX_ENTRIES = 10_000;
const MAX_DEPTH = 8;
const MAX_BYTES = 50_000_000;

/** They keep their names. */
const AT_ROOT = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "HEARTBEAT.md", "MEMORY.md"];
/** The first wins where two have a skill of one name. */
const SKILL_ROOTS = ["skills", ".agents/skills"];
const UNSAID = /^(\.git|\.DS_Store|Thumbs\.db|desktop\.ini|\._.*)$/;
const REASONS: Record<string, string> = {
  "BOOT.md": "The bot has no start-up to run it at. Ask it for a job instead.",
  "BOOTSTRAP.md": "It is OpenClaw's first-run script.",
};

/** Reads within one folder. It follows no link, so nothing from elsewhere on the machine is sent. */
class Reader {
  readonly plan = emptyPlan();
  readonly #root: string;
  #entries = 0;
  #bytes = 0;

  constructor(root: string) {
    this.#root = root;
  }

  leave(what: string, why: string): undefined {
    this.plan.left.push({ what, why });
  }

  list(folder: string): Dirent[] {
    if (folder.split("/").length > MAX_DEPTH)
      return this.leave(folder, `It is over ${MAX_DEPTH} folders deep.`) ?? [];
    const entries = readdirSync(join(this.#root, folder), { withFileTypes: true });
    this.#entries += entries.length;
    if (this.#entries > MAX_ENTRIES)
      throw new ApiError("failed", `${this.#root} has over ${MAX_ENTRIES} files to read.`);
    return entries
      .filter((entry) => !UNSAID.test(entry.name))
      .filter(
        (entry) =>
          entry.isFile() ||
          entry.isDirectory() ||
          this.leave(posix.join(folder, entry.name), "It is a link or a device. Put a copy in its place."),
      )
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  text(path: string): string | undefined {
    const whole = join(this.#root, path);
    let text: string | undefined;
    try {
      text = readTextFile(whole);
    } catch (error) {
      return this.leave(path, explain(error).replace(whole, "It"));
    }
    this.#bytes += text?.length ?? 0;
    if (this.#bytes > MAX_BYTES)
      throw new ApiError("failed", `${this.#root} has over 50 MB of text to read.`);
    return text;
  }

  /** The paths of the files below a folder. */
  *below(folder: string, entries = this.list(folder)): Generator<string> {
    for (const entry of entries) {
      const path = posix.join(folder, entry.name);
      if (entry.name.startsWith(".") || entry.name === "node_modules" || entry.name === "__pycache__")
        this.leave(path, "Hidden files and installed packages stay behind.");
      else if (entry.isDirectory()) yield* this.below(path);
      else yield path;
    }
  }

  copy(from: string, path: string): void {
    const content = this.text(from);
    if (content !== undefined) this.plan.files.push({ path, content });
  }
}

function readSkills(reader: Reader, folder: string, names: Set<string>): void {
  const { plan } = reader;
  const entries = reader.list(folder);
  const main = entries.find((entry) => entry.isFile() && entry.name.toLowerCase() === "skill.md");
  if (!main) {
    for (const entry of entries) {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)) readSkills(reader, path, names);
      else reader.leave(path, "It belongs to no skill.");
    }
    return;
  }
  const name = posix.basename(folder);
  const text = names.has(name)
    ? reader.leave(folder, "Another skill's folder has this name.")
    : reader.text(posix.join(folder, main.name));
  if (text === undefined) return;
  names.add(name);
  const { content, needsMachine } = adaptSkill(text, name);
  plan.files.push({ path: `skills/${name}/SKILL.md`, content });
  const others = [
    ...reader.below(
      folder,
      entries.filter((entry) => entry !== main),
    ),
  ];
  for (const path of others) reader.copy(path, `skills/${name}${path.slice(folder.length)}`);
  if (needsMachine || others.some((path) => /\.(sh|py|[cm]?[jt]s|ps1)$/.test(path)))
    plan.notes.push({ what: `skills/${name}`, why: "It needs programs or variables. Put those on a node." });
}

function readRootFiles(reader: Reader, found: Map<string, string>): void {
  const { plan } = reader;
  const texts = new Map([...found].map(([name, from]) => [name, reader.text(from)]));
  // The bot has one file for who it is.
  const soul = [texts.get("SOUL.md"), texts.get("IDENTITY.md")].flatMap((text) => text?.trim() || []);
  texts.delete("IDENTITY.md");
  texts.set("SOUL.md", soul.length > 0 ? `${soul.join("\n\n")}\n` : undefined);
  for (const [path, content] of texts) if (content?.trim()) plan.files.push({ path, content });
  plan.facts = factsIn(texts.get("MEMORY.md") ?? "");
  if (texts.get("TOOLS.md")?.trim())
    plan.notes.push({ what: "TOOLS.md", why: "It is not in the prompt. Point to it from USER.md." });
  if (texts.get("HEARTBEAT.md")?.trim())
    plan.notes.push({ what: "HEARTBEAT.md", why: "Any items in it are now run by the heartbeat." });
}

export function readOpenClaw(root: string): Plan {
  const reader = new Reader(root);
  const entries = reader.list("");
  const found = new Map<string, string>();
  for (const name of AT_ROOT) {
    const files = entries.filter(
      (entry) => entry.isFile() && entry.name.toLowerCase() === name.toLowerCase(),
    );
    const file = files.find((entry) => entry.name === name) ?? files[0];
    if (file) found.set(name, file.name);
  }
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const inner = entries.find(({ name }) => name === "workspace" || name === "config.yaml")?.name;
  // OpenClaw's own folder has `memory` and `skills` too.
  if (found.size === 0 && (inner || !folders.some((name) => name === "memory" || name === "skills")))
    throw new ApiError(
      "usage",
      `${root} is no OpenClaw workspace: it has no AGENTS.md, SOUL.md or MEMORY.md.`,
      inner ? `Try ${join(root, inner)}.` : "That is usually ~/.openclaw/workspace.",
    );

  readRootFiles(reader, found);
  const unread = new Map(entries.map((entry) => [entry.name, entry]));
  for (const name of found.values()) unread.delete(name);
  if (folders.includes(".agents") && unread.delete(".agents"))
    for (const entry of reader.list(".agents")) unread.set(`.agents/${entry.name}`, entry);
  const takes = (folder: string): boolean =>
    unread.get(folder)?.isDirectory() === true && unread.delete(folder);
  const names = new Set<string>();
  for (const folder of SKILL_ROOTS) if (takes(folder)) readSkills(reader, folder, names);
  // The newest days first, in case there is no room for all.
  if (takes("memory")) for (const path of [...reader.below("memory")].reverse()) reader.copy(path, path);
  for (const path of unread.keys())
    reader.leave(
      path,
      Object.hasOwn(REASONS, path) ? `${REASONS[path]}` : "It is no instruction file, memory or skill.",
    );
  return reader.plan;
}
