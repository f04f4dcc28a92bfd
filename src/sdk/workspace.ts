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

/** The files that this chat can see: its own, and those that every chat shares. */
export interface WorkspaceService {
  /** `undefined` when there is no such file. */
  read(path: string): Promise<string | undefined>;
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
  list(query: FileQuery): Promise<{ path: string; bytes: number; writtenAt: number }[]>;
  /** The files with `text` in their path or content, each with the words around its first match. */
  search(text: string, query: FileQuery): Promise<{ path: string; excerpt: string }[]>;
  /** Whether writing this path takes an owner's approval. Throws if the caller may not write it at all. */
  writeNeedsApproval(path: string): Promise<boolean>;
}
