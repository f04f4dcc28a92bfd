import { mkdirSync, statSync } from "node:fs";
import { join, resolve, win32 } from "node:path";
import * as z from "zod";
import { defineCapability } from "../capability.ts";
import { runProgram, scrubbedEnvironment } from "../processes.ts";

// The system would cut an argument at a NUL and replace half a character, and so run something else.
const text = z.string().regex(/^[^\0\p{Cs}]*$/u, "It holds a NUL or half a character.");

export const exec = defineCapability({
  name: "exec",
  input: z.strictObject({ argv: z.tuple([text.min(1)], text), cwd: text.optional() }),
  settings: z.strictObject({
    cwd: z.string().optional(),
    env: z.array(z.string()).default([]),
  }),
  subject: ({ argv }) => argv,
  canonical: ([program = "", ...rest]) => [
    win32
      .basename(program)
      .toLowerCase()
      .replace(/\.(exe|com)$/, ""),
    ...rest,
  ],
  async run({ argv, cwd = "." }, { settings, home, signal }) {
    const base = settings.cwd === undefined ? join(home, "work") : resolve(home, settings.cwd);
    if (settings.cwd === undefined) mkdirSync(base, { recursive: true });
    const folder = resolve(base, cwd);
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`There is no folder ${folder}.`);
    }
    const env = scrubbedEnvironment(settings.env);
    const { output, ending, exitCode } = await runProgram(argv, { cwd: folder, env, signal });
    return { text: output ? `${ending}\n${output}` : ending, data: { exitCode } };
  },
});
