import { InputError, segmentsOf } from "nahida-sdk";
import { INSTRUCTION_FILES, type InstructionFile } from "../agent/prompt.ts";
import { CHECKLIST } from "../store/checklists.ts";
import { type FileAddress, SHARED_SPACE } from "../store/files.ts";

const MAX_PATH = 256;
const FIXED_NAMES = [...INSTRUCTION_FILES, CHECKLIST];
const SKILL_PATH = /^((?:shared\/)?skills\/[^/]+\/)skill\.md$/i;

export interface Place extends FileAddress {
  /** Set for a file that is in the system prompt. */
  instruction: InstructionFile | undefined;
  isSkill: boolean;
}

/** One spelling for each path, which cannot name anything outside the workspace. Empty for its root. */
export function normalize(given: string): string {
  // This can make a path longer.
  const path = given.length > MAX_PATH ? given : given.normalize("NFC");
  if (path.length > MAX_PATH) throw new InputError(`A path may have ${MAX_PATH} characters at most.`);
  if (/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u.test(path))
    throw new InputError("A path may not hold invisible characters.");
  const segments = segmentsOf(path);
  if (segments.includes("..")) throw new InputError("A path may not go up with `..`.");
  return segments.join("/");
}

/** Where a path leads for a chat whose own files are in `ownSpace`. */
export function locate(given: string, workspace: string, ownSpace: string): Place {
  const normal = normalize(given);
  if (!normal) throw new InputError("The path names no file.");
  const fixed = FIXED_NAMES.find((name) => name.toLowerCase() === normal.toLowerCase());
  const skillFolder = SKILL_PATH.exec(normal)?.[1];
  const path = fixed ?? (skillFolder ? `${skillFolder}SKILL.md` : normal);
  const instruction = INSTRUCTION_FILES.find((name) => name === path);
  const isShared = path === "AGENTS.md" || path === "SOUL.md" || path.startsWith("shared/");
  return {
    space: isShared ? SHARED_SPACE : ownSpace,
    workspace,
    path,
    instruction,
    isSkill: skillFolder !== undefined,
  };
}
