import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { defineCapability } from "../capability.ts";
import { exactText, runProgram, scrubbedEnvironment } from "../processes.ts";

const MB = 1_000_000;

/** Node cannot set a child's limits, so Python sets its own and starts again. macOS has none for memory. */
const LIMITED = `
import os, resource, sys
cpu, memory, size = map(int, sys.argv[1:])
limits = {"CPU": (cpu, cpu + 1), "FSIZE": (size, size), "CORE": (0, 0)}
if sys.platform != "darwin":
    limits["AS"] = (memory, memory)
for name, wanted in limits.items():
    kind = getattr(resource, "RLIMIT_" + name)
    most = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, tuple(n if most == resource.RLIM_INFINITY else min(n, most) for n in wanted))
os.execv(sys.executable, [sys.executable, "-X", "utf8", "-u", "main.py"])
`;

export const python = defineCapability({
  name: "python",
  input: z.strictObject({ code: exactText }),
  settings: z.strictObject({
    program: z.string().min(1).default("python3"),
    timeoutSeconds: z.number().positive().max(300).default(120),
    cpuSeconds: z.int().positive().default(60),
    memoryMegabytes: z.int().positive().default(1000),
    fileMegabytes: z.int().positive().default(100),
  }),
  // Python has no resource limits there.
  isOffered: () => process.platform !== "win32",
  actions: ["python"],
  subject: () => ["python"],
  async run({ code }, { settings, signal }) {
    const { program, timeoutSeconds, cpuSeconds, memoryMegabytes, fileMegabytes } = settings;
    const cwd = await mkdtemp(join(tmpdir(), "nahida-python-"));
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), timeoutSeconds * 1000);
    try {
      await writeFile(join(cwd, "main.py"), code);
      // NumPy reserves memory for each core, which on a large machine is more than the limit.
      const env = { ...scrubbedEnvironment([]), TMPDIR: cwd, OPENBLAS_NUM_THREADS: "1" };
      const limits = [cpuSeconds, memoryMegabytes * MB, fileMegabytes * MB].map(String);
      const ran = await runProgram([program, "-c", LIMITED, ...limits], {
        cwd,
        env,
        signal: AbortSignal.any([signal, late.signal]),
        leavesNothing: true,
      });
      let { ending } = ran;
      if (ran.signalCode === "SIGXCPU") ending = `It reached the limit of ${cpuSeconds} s of CPU.`;
      if (late.signal.aborted) ending = `It reached the limit of ${timeoutSeconds} s.`;
      return { text: ran.output ? `${ending}\n${ran.output}` : ending, data: { exitCode: ran.exitCode } };
    } finally {
      clearTimeout(timer);
      // The code may have made something undeletable, which is no reason to lose its output.
      await rm(cwd, { recursive: true, force: true }).catch(() => undefined);
    }
  },
});
