import { InputError } from "./errors.ts";

/** The file is binary, or text of over 1 MB. `readBytes` reads it. */
export class NotText extends InputError {
  override name = "NotText";
}

export type WorkspaceRefusal =
  "unknown" | "no-template" | "bad-name" | "too-long" | "too-many" | "taken" | "is-default" | "in-group";

export class WorkspaceRefused extends InputError {
  override name = "WorkspaceRefused";
  readonly reason: WorkspaceRefusal;

  constructor(reason: WorkspaceRefusal, message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface WorkspaceInfo {
  name: string;
  description: string;
  template: string;
  /** An identity. Empty for the first workspace, and once that person has been erased. */
  madeBy: string;
  madeAt?: number;
  /** The last UTC day on which a chat used it. */
  activeOn?: string;
  isDefault: boolean;
  /** Set if it is deleted: until then it can be restored. */
  erasedAt?: number;
}

/** For owners only, and in a group only `current` and `use`. Each throws `WorkspaceRefused` to say why not. */
export interface WorkspaceManager {
  /** The name of the workspace that this chat is in. */
  current(): Promise<string>;
  list(): Promise<WorkspaceInfo[]>;
  /** Its files, and the people and groups who have some of their own there. */
  count(name: string): Promise<{ files: number; audiences: number }>;
  /** `template` is a built-in one, or `copy:NAME`. Returns the name as it is stored. */
  create(workspace: { name: string; template?: string; description?: string }): Promise<string>;
  /** Puts this session in it. Throws while a run is under way. */
  use(name: string): Promise<void>;
  setDefault(name: string): Promise<void>;
  /** `restore` takes this back for 30 days. */
  delete(name: string): Promise<void>;
  restore(name: string): Promise<void>;
}

export interface WriteOptions {
  /** The content is from outside. The file is marked, and a guarded path needs an owner's approval. */
  untrusted?: boolean;
}

/** A file as `checkOut` gives it. Both `content` and `version` are absent when there is none. */
export interface FileDraft {
  path: string;
  content: string | undefined;
  version: string | undefined;
}

/** A page of files, in the order of their paths. */
export interface FileQuery {
  folder?: string;
  /** The last path of the page before. */
  after?: string;
  /** 200 at most. */
  limit: number;
}

/** The files that this chat can see: its own, and those that every chat in its workspace shares. */
export interface WorkspaceService {
  /** `undefined` when there is no such file. Like `checkOut`, it throws `NotText` for a large or binary one. */
  read(path: string): Promise<string | undefined>;
  /** Any file. With `peek` this does not count as reading it, for bytes that the model is not shown. */
  readBytes(path: string, options?: { peek?: boolean }): Promise<Uint8Array | undefined>;
  /**
   * Like `write`, for up to 20 MB. Up to 1 MB of UTF-8 makes a text file.
   *
   * @example
   * const response = await fetch("https://example.com/chart.png");
   * await workspace.writeBytes("chart.png", await response.bytes(), { untrusted: true });
   */
  writeBytes(path: string, bytes: Uint8Array, options?: WriteOptions): Promise<void>;
  /** Like `delete` and `undo`, it throws if the file holds text that this session has not read or written. */
  write(path: string, content: string): Promise<void>;
  delete(path: string): Promise<void>;
  /** Writes what the file held `steps` versions ago. */
  undo(path: string, steps?: number): Promise<void>;
  /** Up to 20 files, to be changed and given to `checkIn`. This does not count as reading them. */
  checkOut(paths: string[]): Promise<FileDraft[]>;
  /**
   * Saves all the drafts, or throws and saves none, as when a file has changed since `checkOut`. A draft
   * with no content deletes its file.
   *
   * @example
   * const drafts = await workspace.checkOut(["log.md"]);
   * await workspace.checkIn(drafts.map((draft) => ({ ...draft, content: `${draft.content ?? ""}Done.\n` })));
   */
  checkIn(drafts: FileDraft[]): Promise<void>;
  list(query: FileQuery): Promise<{ path: string; bytes: number; writtenAt: number; isText: boolean }[]>;
  /** The files with `text` in their path or, for text files, their content, each with the words around it. */
  search(text: string, query: FileQuery): Promise<{ path: string; excerpt: string }[]>;
  /** Whether writing this path takes an owner's approval. Throws if the caller may not write it at all. */
  writeNeedsApproval(path: string, options?: WriteOptions): Promise<boolean>;
  manage: WorkspaceManager;
}
