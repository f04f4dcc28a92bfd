/** A code holds no bracket, so the search is linear. */
const CODE = /\[CQ:([^[\]]+)\]/;
const ESCAPES: Record<string, string> = { "&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": "," };
const IN_TEXT = /&(?:amp|#91|#93);/g;
const IN_VALUE = /&(?:amp|#91|#93|#44);/g;

interface RawSegment {
  type: string;
  data: Record<string, string>;
}

function unescaped(text: string, escapes: RegExp): string {
  return text.replace(escapes, (found) => ESCAPES[found] ?? found);
}

function codeOf(inside: string): RawSegment {
  const [type = "", ...pairs] = inside.split(",");
  const entries = pairs.map((pair) => {
    const [name = "", ...value] = pair.split("=");
    return [name, unescaped(value.join("="), IN_VALUE)];
  });
  return { type, data: Object.fromEntries(entries) };
}

/** A message in OneBot's string format, such as `[CQ:at,qq=10001] hi`, as its array format. */
export function parseCqCodes(message: string): RawSegment[] {
  // Text and the insides of codes alternate.
  return message.split(CODE).flatMap((piece, index) => {
    if (index % 2 === 1) return [codeOf(piece)];
    return piece ? [{ type: "text", data: { text: unescaped(piece, IN_TEXT) } }] : [];
  });
}
