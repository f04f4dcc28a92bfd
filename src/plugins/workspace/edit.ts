import { InputError } from "nahida-sdk";

/** No file holds more, and a replacement of every match could otherwise grow past the memory. */
const MAX_RESULT = 1_000_000;

export interface Edit {
  path: string;
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

export function edited(content: string, edit: Edit): { content: string; count: number } {
  // Models write \n whatever the file has.
  const isCrlf = content.includes("\r\n") && !/(?<!\r)\n/.test(content);
  const fit = (text: string): string => (isCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
  const [from, to] = [fit(edit.old_text), fit(edit.new_text)];
  const pieces = content.split(from);
  const count = pieces.length - 1;
  if (count === 0) {
    throw new InputError(
      `old_text is not in ${edit.path}. Read the file, and copy the text exactly, with its spaces and line breaks.`,
    );
  }
  // Matches that overlap split the text only once.
  if (!edit.replace_all && content.includes(from, content.indexOf(from) + 1)) {
    throw new InputError(
      `old_text is in ${edit.path} ${Math.max(count, 2)} times. Add the text around the one you mean, or set replace_all.`,
    );
  }
  if (content.length + count * (to.length - from.length) > MAX_RESULT)
    throw new InputError(`${edit.path} would grow past ${MAX_RESULT} bytes.`);
  return { content: pieces.join(to), count };
}
