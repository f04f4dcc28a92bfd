import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { copyFileSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pidtree } from "pidtree";
import { PACKAGE_ROOT } from "../../src/cli/project.ts";
import { isBotVariable, type Variables } from "../../src/cli/variables.ts";

const NAHIDA = join(PACKAGE_ROOT, "scripts/run.mjs");
const OUTPUT_TIMEOUT_MS = 45_000;

export interface Launched {
  pid: number;
  /** Standard output and standard error so far, as they came. */
  output(): string;
  /** Resolves with the first group of the pattern, or with all that it matched. */
  printed(pattern: RegExp): Promise<string>;
  /** The exit code and standard output alone. The code is null after a signal. */
  ended: Promise<{ code: number | null; stdout: string }>;
  /** This process and all that it has started. */
  pids(): Promise<number[]>;
  /** Signals all of them, as a terminal does, and waits for the end. */
  signalAll(signal: NodeJS.Signals): Promise<void>;
}

/** Runs a program with none of the bot's variables but `variables`, so that no real key reaches it. */
function launch(program: string, args: string[], cwd: string, variables: Variables): Launched {
  const inherited = Object.entries(process.env).filter(([name]) => !isBotVariable(name));
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...variables },
    // The command stops when the channel closes, so it cannot outlive this process.
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const { pid } = child;
  if (pid === undefined) throw new Error(`Could not start ${args.join(" ")}.`);

  const news = new EventEmitter();
  let output = "";
  let stdout = "";
  let closed = false;
  child.stdout?.on("data", (text) => {
    stdout += text;
  });
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text) => {
      output += text;
      news.emit("change");
    });
  }
  const ended = once(child, "close").then(([code]) => {
    closed = true;
    news.emit("change");
    return { code, stdout };
  });
  const pids = async (): Promise<number[]> => (closed ? [] : pidtree(pid, { root: true }).catch(() => []));

  return {
    pid,
    ended,
    pids,
    output: () => output,
    async printed(pattern) {
      const signal = AbortSignal.timeout(OUTPUT_TIMEOUT_MS);
      for (;;) {
        const match = pattern.exec(output);
        if (match) return match[1] ?? match[0];
        if (closed || signal.aborted) throw new Error(`Expected ${pattern} in:\n${output}`);
        await once(news, "change", { signal }).catch(() => undefined);
      }
    },
    async signalAll(signal) {
      for (const each of await pids()) signalIfAlive(each, signal);
      await ended;
    },
  };
}

/** Signal 0 only asks. */
export function signalIfAlive(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export type Running = Launched & { url: string };

/** Waits until a process says where it listens. */
export async function listening(launched: Launched): Promise<Running> {
  return { ...launched, url: await launched.printed(/ is running at (http:\S+) /) };
}

/** A bot's folder under the system's temporary one, so that the clone's own settings and data stay out of it. */
export class Sandbox {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "nahida-")));
  readonly #launched: Launched[] = [];

  constructor({ empty = false } = {}) {
    if (empty) return;
    const config = JSON.stringify(join(PACKAGE_ROOT, "nahida.config.ts"));
    this.write("nahida.config.ts", `export { default } from ${config};\n`);
    copyFileSync(join(PACKAGE_ROOT, "wrangler.toml"), this.path("wrangler.toml"));
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, contents: string | Uint8Array): void {
    writeFileSync(this.path(name), contents);
  }

  program(path: string, args: string[], variables: Variables = {}): Launched {
    const launched = launch(path, args, this.folder, variables);
    this.#launched.push(launched);
    return launched;
  }

  node(args: string[], variables?: Variables): Launched {
    return this.program(process.execPath, args, variables);
  }

  nahida(args: string[], variables?: Variables): Launched {
    return this.node([NAHIDA, ...args], variables);
  }

  /** `nahida start` on a free port. */
  start(variables?: Variables, data = ".data"): Promise<Running> {
    return listening(this.nahida(["start", "--port", "0", "--data", data], variables));
  }

  /** Ends what still runs, and deletes the folder. */
  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#launched.map((launched) => launched.signalAll("SIGTERM")));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
