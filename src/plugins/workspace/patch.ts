import { applyPatch, parsePatch, type StructuredPatch } from "diff";
import { explain, InputError } from "nahida-sdk";

const NO_FILE = "/dev/null";
const FORM =
  "Give each file a `--- a/path` and a `+++ b/path` line, then hunks headed like `@@ -1,3 +1,4 @@`.";
const MAX_FILES = 20;
/** A hunk is tried at every line, which takes memory for each and can take quadratic time. */
const MAX_LINES = 100_000;
const MAX_COMPARISONS = 2_000_000;

export interface FilePatch {
  path: string;
  action: "Created" | "Changed" | "Deleted";
  diff: StructuredPatch;
}

function filePatch(diff: StructuredPatch): FilePatch {
  const { oldFileName: from, newFileName: to, hunks } = diff;
  const isNumbered = hunks.every((hunk) => Number.isSafeInteger(hunk.oldStart));
  if (!from || !to || hunks.length === 0 || !isNumbered)
    throw new InputError(`This is no unified diff. ${FORM}`);
  const hasPrefixes = (from === NO_FILE || from.startsWith("a/")) && (to === NO_FILE || to.startsWith("b/"));
  const bare = (name: string): string => (hasPrefixes ? name.slice(2) : name);
  if (from === NO_FILE) return { path: bare(to), action: "Created", diff };
  if (to === NO_FILE) return { path: bare(from), action: "Deleted", diff };
  if (bare(from) !== bare(to))
    throw new InputError(`A patch cannot rename ${bare(from)}. Create the new file and delete the old one.`);
  return { path: bare(to), action: "Changed", diff };
}

function countChanges(lines: string[]): number {
  return lines.filter((line) => /^(?!--- |\+\+\+ )[+-]/.test(line)).length;
}

export function readPatch(given: string): FilePatch[] {
  const text = given.trimStart().replaceAll("\r\n", "\n");
  let diffs: StructuredPatch[];
  try {
    diffs = parsePatch(text);
  } catch (error) {
    throw new InputError(`The patch is malformed: ${explain(error).slice(0, 300)}. ${FORM}`);
  }
  if (diffs.length === 0) throw new InputError(`The patch is empty. ${FORM}`);
  if (diffs.length > MAX_FILES) throw new InputError(`A patch may change ${MAX_FILES} files at most.`);
  const patches = diffs.map(filePatch);
  // The parser skips what it takes for comments, such as the rest of a hunk whose header counts too few lines.
  const taken = diffs.flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines));
  if (countChanges(taken) !== countChanges(text.split("\n")))
    throw new InputError("The patch has + or - lines outside its hunks. Check the counts in each @@ line.");
  return patches;
}

/** The file's new content, or `undefined` if the patch deletes it. */
export function patched({ path, action, diff }: FilePatch, content: string | undefined): string | undefined {
  if (action === "Created" && content) throw new InputError(`${path} exists already.`);
  if (action !== "Created" && content === undefined) throw new InputError(`There is no file ${path}.`);
  const mark = content?.startsWith("\ufeff") ? "\ufeff" : "";
  const source = content?.slice(mark.length) ?? "";
  if (source.split("\n", MAX_LINES + 1).length > MAX_LINES)
    throw new InputError(`${path} has over ${MAX_LINES} lines. Use edit.`);

  let comparisons = 0;
  const result = applyPatch(source, diff, {
    compareLine(number, line, _operation, expected) {
      if (++comparisons > MAX_COMPARISONS)
        throw new InputError(`The hunks of ${path} take too long to place. Correct their line numbers.`);
      // The library converts line ends only for a file that has one kind of them.
      const spellings = number === 1 ? [line, mark + line] : [line];
      return spellings.some((one) => one === expected || one === `${expected}\r`);
    },
  });
  if (result === false || (action === "Deleted" && result !== "")) {
    throw new InputError(
      `The patch does not fit ${path}, so no file was changed. Read it, and copy its lines exactly.`,
    );
  }
  if (action === "Deleted") return undefined;
  return result.startsWith(mark) ? result : mark + result;
}
