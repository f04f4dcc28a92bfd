import { isAbsolute, win32 } from "node:path";
import * as z from "zod";
import { defineCapability } from "../capability.ts";
import { workingFolder } from "../folders.ts";
import { exactText, runProgram, scrubbedEnvironment } from "../processes.ts";

function isRelativePath(program: string): boolean {
  return win32.basename(program) !== program && !isAbsolute(program);
}

export const exec = defineCapability({
  name: "exec",
  input: z.strictObject({ argv: z.tuple([exactText.min(1)], exactText), cwd: exactText.optional() }),
  settings: z.strictObject({
    cwd: z.string().optional(),
    env: z.array(z.string()).default([]),
  }),
  // In another folder, `./backup.sh` is another program than the one that a rule names.
  subject: ({ argv: [program, ...rest], cwd }) => [
    cwd && isRelativePath(program) ? `${cwd}/${program}` : program,
    ...rest,
  ],
  hasOptions: true,
  canonical: ([program = "", ...rest]) => [
    win32
      .basename(program)
      .toLowerCase()
      .replace(/\.(exe|com)$/, ""),
    ...rest,
  ],
  async run({ argv, cwd }, { settings, home, signal }) {
    const folder = workingFolder(home, settings.cwd, cwd);
    const env = scrubbedEnvironment(settings.env);
    const { output, ending, exitCode } = await runProgram(argv, { cwd: folder, env, signal });
    return { text: output ? `${ending}\n${output}` : ending, data: { exitCode } };
  },
});
