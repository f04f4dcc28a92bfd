/** The start of `text`, at most `length` UTF-16 units, never ending in half a character. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const last = text.charCodeAt(length - 1);
  return text.slice(0, last >= 0xd800 && last <= 0xdbff ? length - 1 : length);
}

export function ellipsize(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}
