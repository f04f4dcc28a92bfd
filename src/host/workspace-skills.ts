import { explain, InputError } from "nahida-sdk";
import * as z from "zod";
import { ellipsize } from "../core/clip.ts";

const FRONT_MATTER = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s;
const MAX_FRONT_MATTER = 8000;
const MAX_LISTED = 300;
const FORM = "It must start with YAML between two lines of ---, with a name and a description.";

// The lengths are those of the Agent Skills specification.
const frontMatter = z.object({
  name: z.string().trim().min(1).max(64),
  description: z.string().trim().min(1).max(1024),
});

/** What the system prompt says of a skill, on one line. */
export async function skillLine(path: string, content: string): Promise<string> {
  const refuse = (fault: string): InputError => new InputError(`${path} is no skill. ${fault}`);
  // Trimming also takes a byte order mark away.
  const yaml = FRONT_MATTER.exec(content.trimStart().replaceAll("\r\n", "\n"))?.[1];
  if (yaml === undefined) throw refuse(FORM);
  if (yaml.length > MAX_FRONT_MATTER)
    throw refuse(`Its front matter may have ${MAX_FRONT_MATTER} characters at most.`);
  const { parse } = await import("yaml");
  let fields: unknown;
  try {
    fields = parse(yaml, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    throw refuse(`Its YAML is wrong. Quote any value with a colon in it. ${ellipsize(explain(error), 300)}`);
  }
  const { data, error } = frontMatter.safeParse(fields);
  if (!data) throw refuse(`${FORM}\n${z.prettifyError(error)}`);
  return ellipsize(`${data.name}: ${data.description}`.replace(/[\s\p{Cc}]+/gu, " "), MAX_LISTED);
}
