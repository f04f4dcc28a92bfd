import { type Caller, type Chat, InputError, PermissionDenied, type WorkspaceService } from "nahida-sdk";
import { INSTRUCTION_FILES, type InstructionFile, TEMPLATES } from "../agent/prompt.ts";
import { spaceOf } from "../core/access.ts";
import type { Database } from "../store/database.ts";
import { type FileAddress, readFile, SHARED_SPACE, writeFile } from "../store/files.ts";

const MAX_PATH = 256;
const MAX_FILE_BYTES = 1_000_000;
/** These are sent with every request. */
const MAX_INSTRUCTION_BYTES = 32_000;
const QUOTA = { files: 1000, bytes: 10_000_000 };

/** One spelling for each file, which cannot name anything outside the workspace. */
function normalize(path: string): string {
  if (path.length > MAX_PATH) throw new InputError(`A path may have ${MAX_PATH} characters at most.`);
  if (/[\p{Cc}\p{Cf}\p{Cs}]/u.test(path)) throw new InputError("A path may not hold invisible characters.");
  const segments = path
    .normalize("NFC")
    .trim()
    .split(/[\\/]/)
    .filter((segment) => segment !== "" && segment !== ".");
  if (segments.includes("..")) throw new InputError("A path may not go up with `..`.");
  if (segments.length === 0) throw new InputError("The path names no file.");
  const normal = segments.join("/");
  return INSTRUCTION_FILES.find((name) => name.toLowerCase() === normal.toLowerCase()) ?? normal;
}

export interface WorkspaceAccess {
  database(): Promise<Database>;
  chat: Chat;
  caller: Caller;
  /** Whether outside text may be behind this call, and no owner has approved it. */
  isSuspect: boolean;
  /** Marks the conversation as holding outside text. */
  taint(): void;
}

/** The audience decides which files there are, and the role which of them may be written. */
export function workspaceService({
  database,
  chat,
  caller,
  isSuspect,
  taint,
}: WorkspaceAccess): WorkspaceService {
  function locate(given: string): FileAddress & { instruction: InstructionFile | undefined } {
    const path = normalize(given);
    const isShared = path === "AGENTS.md" || path === "SOUL.md" || path.startsWith("shared/");
    const instruction = INSTRUCTION_FILES.find((name) => name === path);
    return { space: isShared ? SHARED_SPACE : spaceOf(chat, caller.person), path, instruction };
  }

  function needsApproval({ space, path, instruction }: ReturnType<typeof locate>): boolean {
    const reachesOthers = space === SHARED_SPACE || (instruction !== undefined && chat.kind === "group");
    if (reachesOthers && caller.role !== "owner")
      throw new PermissionDenied(`Only an owner may change ${path}.`);
    return isSuspect && (reachesOthers || instruction !== undefined);
  }

  return {
    async read(path) {
      const file = locate(path);
      const row = await readFile(await database(), file);
      if (row?.tainted) taint();
      return row?.content ?? (file.instruction && TEMPLATES[file.instruction]);
    },
    writeNeedsApproval: async (path) => needsApproval(locate(path)),
    async write(path, content) {
      const file = locate(path);
      if (needsApproval(file))
        throw new PermissionDenied(`Changing ${file.path} needs an owner's approval here.`);
      const bytes = new TextEncoder().encode(content).length;
      const most = file.instruction ? MAX_INSTRUCTION_BYTES : MAX_FILE_BYTES;
      if (bytes > most) throw new InputError(`${file.path} may hold ${most} bytes, and this is ${bytes}.`);
      const row = {
        ...file,
        content: content.toWellFormed(),
        bytes,
        writtenBy: caller.identity,
        tainted: isSuspect,
      };
      if (!(await writeFile(await database(), row, QUOTA))) {
        throw new InputError(
          `The workspace is full: it holds ${QUOTA.files} files and ${QUOTA.bytes} bytes.`,
        );
      }
    },
  };
}
