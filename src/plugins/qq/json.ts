/** `undefined` for text that is not JSON, which a schema then refuses. The parser's error would quote it. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
