const MAX_PATH = 4096;
const MAX_NAME_BYTES = 255;
const MAX_DEPTH = 64;

/** The joiners belong in emoji and in Persian words, so they pass between characters that are not ASCII. */
const JOINER = /(?<=\P{ASCII})\p{Join_Control}(?=\P{ASCII})/gu;
const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
/** Windows reads these as a stream, a device or another file's name. */
const WINDOWS_ALIAS = /[:<>"|?*]|[. ]$|~\d|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** A path's names: its root's first. Nothing in them is decoded, so `%2e` is three characters. */
export function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

/** One spelling for the names that some file system takes for the same. */
export function folded(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toLowerCase()
    .toUpperCase();
}

/** Why a path is refused, if it is. */
export function faultOf(path: string, platform: string = process.platform): string | undefined {
  const names = namesOf(path);
  if (path.length > MAX_PATH || names.length > MAX_DEPTH)
    return `A path may have ${MAX_PATH} characters and ${MAX_DEPTH} names at most.`;
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
    return `A name may have ${MAX_NAME_BYTES} bytes at most.`;
  if (HIDDEN.test(path.replace(JOINER, ""))) return "A path may hold no control or invisible character.";
  if (path.includes("\\")) return "Write a path with /, not with a backslash.";
  if (folded(path).split(/[/\\]/).includes(".."))
    return "A path may not go up with .. or what looks like it.";
  if (platform === "win32" && names.some((name) => WINDOWS_ALIAS.test(name)))
    return "Windows would take a name in this path for something else.";
  return undefined;
}
