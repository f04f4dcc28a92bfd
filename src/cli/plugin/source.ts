import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { InputError, NahidaError } from "../../sdk/errors.ts";

const PACKAGE = /^((?:@[a-z0-9][\w.-]*\/)?[a-z0-9][\w.-]*)(?:@([\w.^~<>=*|+ -]{1,100}))?$/;
/** A program that does not exist. */
const NO_GIT = "no-git-for-plugins";
const NPM_TIMEOUT_MS = 300_000;

/** Where a plugin's code is. */
export interface Source {
  /** What to import: its main file, or the name of its package under `root`. */
  entry: string;
  /** The folder that holds it and what it depends on. */
  root: string;
  /** Set if it came through npm. */
  packageName?: string;
}

/** A folder's own `index.ts`, or else the main file in its package.json. */
export function localSource(given: string): Source {
  if (!existsSync(given)) throw new InputError(`There is no folder ${resolve(given)}.`);
  const path = realpathSync(given);
  if (statSync(path).isFile()) return { entry: path, root: dirname(path) };
  const manifest = join(path, "package.json");
  const { exports, main } = existsSync(manifest) ? packageIn(manifest) : {};
  const own = Object(exports)["."] ?? exports;
  const entry = ["index.ts", own, Object(own).import, Object(own).default, main, "index.js", "src/index.ts"]
    .filter((name) => typeof name === "string")
    .map((name) => join(path, name))
    .find((file) => existsSync(file));
  if (entry) return { entry, root: path };
  throw new InputError(`${path} has no index.ts, and no package.json that names a main file which is there.`);
}

function packageIn(path: string): { name?: unknown; exports?: unknown; main?: unknown } {
  try {
    return Object(JSON.parse(readFileSync(path, "utf8").trim()));
  } catch (cause) {
    throw new InputError(`${path} is not valid JSON.`, { cause });
  }
}

/** Nothing of the package runs on this machine: no install script, and no git dependency's build. */
function installPackage(root: string, wanted: string): Source {
  writeFileSync(
    join(root, "package.json"),
    JSON.stringify({ private: true, dependencies: { plugin: wanted } }),
  );
  const options = {
    ignore_scripts: "true",
    git: NO_GIT,
    legacy_peer_deps: "true",
    bin_links: "false",
  };
  // Under `npm run`, variables such as npm_config_local_prefix would point npm at the bot.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(local_)?prefix$/i.test(name),
  );
  const { status, stderr, error } = spawnSync(
    "npm install --ignore-scripts --no-audit --no-fund --loglevel=error",
    {
      cwd: root,
      // As variables, they also hold for any npm that this one starts.
      env: Object.fromEntries([
        ...inherited,
        ...Object.entries(options).map(([name, value]) => [`npm_config_${name}`, value]),
      ]),
      shell: true,
      encoding: "utf8",
      timeout: NPM_TIMEOUT_MS,
    },
  );
  if (stderr?.includes(NO_GIT))
    throw new InputError("It has a dependency from git, whose build would run on this machine.");
  if (status !== 0) throw new NahidaError(`npm could not fetch it.\n${error?.message ?? stderr.trim()}`);
  const { name } = packageIn(join(root, "node_modules/plugin/package.json"));
  return { entry: "plugin", root, packageName: String(name) };
}

/** Runs `work` on a folder, a packed package or one of the registry. A package is gone again afterwards. */
export async function withSource<Result>(
  given: string,
  work: (source: Source) => Promise<Result>,
): Promise<Result> {
  const isPacked = /\.(tgz|tar\.gz)$/.test(given);
  const [, name, range = "latest"] = PACKAGE.exec(given) ?? [];
  if (isPacked && !existsSync(given)) throw new InputError(`There is no file ${resolve(given)}.`);
  if (!isPacked && (existsSync(given) || !name)) return work(localSource(given));
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nahida-plugin-")));
  try {
    return await work(installPackage(root, isPacked ? `file:${resolve(given)}` : `npm:${name}@${range}`));
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
