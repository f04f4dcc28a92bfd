import { getSystemErrorMap } from "node:util";
import * as z from "zod";
import { readBody } from "../../sdk/body.ts";
import { type CapabilityContext, defineCapability, type Outcome } from "../capability.ts";
import { Folder } from "../files/folder.ts";
import { listFolder, readWhole, tooLarge, writeWhole } from "../files/operations.ts";
import { faultOf, folded, namesOf } from "../files/paths.ts";
import { type FilesSettings, filesSettings } from "../files/settings.ts";

const path = z.string().superRefine((given, context) => {
  const fault = faultOf(given);
  if (fault) context.addIssue(fault);
});

const input = z.discriminatedUnion("action", [
  z.strictObject({ action: z.literal("list"), path, offset: z.int().min(0).default(0) }),
  z.strictObject({ action: z.literal("read"), path }),
  z.strictObject({ action: z.literal("write"), path, overwrite: z.boolean().default(false) }),
]);

async function perform(
  call: z.infer<typeof input>,
  { settings: { roots, maxBytes, extensions }, home, signal, body }: CapabilityContext<FilesSettings>,
): Promise<Outcome> {
  const [first, ...names] = namesOf(call.path);
  const known = Object.keys(roots).join(", ");
  if (first === undefined && call.action === "list") return { text: `The roots are: ${known}.` };
  const root = first !== undefined && Object.hasOwn(roots, first) ? roots[first] : undefined;
  if (!root) throw new Error(`A path starts with the name of a root. The roots are: ${known}.`);
  const place = { root, names, home };
  if (call.action === "list")
    return { text: await Folder.within(place, (folder) => listFolder(folder, call.offset)) };

  const name = names.pop();
  if (name === undefined) throw new Error(`${first} is a folder, not a file.`);
  if (extensions && !extensions.some((extension) => name.toLowerCase().endsWith(extension)))
    throw new Error(`${name} has none of the extensions that this node allows: ${extensions.join(" ")}`);
  if (call.action === "read") {
    const bytes = await Folder.within(place, (folder) => readWhole(folder, name, maxBytes));
    return { text: `Read ${bytes.length} bytes.`, body: new Blob([bytes]).stream() };
  }

  if (!body) throw new Error("A write needs the file's bytes as its body.");
  const bytes = await readBody({ body }, maxBytes);
  if (!bytes) throw tooLarge(name, maxBytes);
  await Folder.within({ ...place, create: true }, (folder) =>
    writeWhole(folder, name, bytes, { overwrite: call.overwrite, signal }),
  );
  return { text: `Wrote ${bytes.length} bytes to ${call.path}.` };
}

export const files = defineCapability({
  name: "files",
  input,
  settings: filesSettings,
  isOffered: ({ roots }) => Object.keys(roots).length > 0,
  actions: ["list", "read", "write"],
  subject: ({ action, path }) => [action, ...namesOf(path)],
  // A denial that is written as [read, notes/private] must not miss.
  canonical: (words) => words.flatMap(namesOf).map(folded),
  run: (call, context) =>
    perform(call, context).catch((error: NodeJS.ErrnoException) => {
      // The system's own message names a path that the caller never gave.
      const [, cause] = getSystemErrorMap().get(error.errno ?? 0) ?? [];
      throw cause ? new Error(`Could not ${call.action} ${call.path}: ${cause}.`) : error;
    }),
});
