import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import { ApiError } from "../../node/exit-codes.ts";
import { readTextFile } from "../../node/text-file.ts";
import { NahidaError } from "../../sdk/errors.ts";
import { commandIn } from "../own-command.ts";
import { PACKAGE_ROOT } from "../project.ts";
import { askChoice, askText } from "../questions.ts";
import { isInteractive, print, type TerminalOptions } from "../terminal.ts";
import type { Variables } from "../variables.ts";

/** As Cloudflare has it for a name under workers.dev, less room for the `-blobs` of the bucket's name. */
const WORKER_NAME = /^[a-z0-9]([a-z0-9-]{0,55}[a-z0-9])?$/;
const IGNORED = ["node_modules/", "dist/", ".data/", ".wrangler/", ".dev.vars", "nahida-*.tar.gz"];
const PROVIDERS = {
  OPENAI_API_KEY: "OpenAI",
  ANTHROPIC_API_KEY: "Anthropic",
  DEEPSEEK_API_KEY: "DeepSeek",
  GEMINI_API_KEY: "Gemini",
  OPENROUTER_API_KEY: "OpenRouter",
  "": "Another, or none yet (a deployed bot starts on Workers AI)",
};

const packaged = (path: string): string => readFileSync(join(PACKAGE_ROOT, path), "utf8");

function workerName(folder: string, given: string | undefined): string {
  if (given !== undefined && !WORKER_NAME.test(given)) {
    throw new ApiError("usage", `"${given}" is no name for a Worker.`, "Use up to 57 of a-z, 0-9 and -.");
  }
  const words =
    basename(folder)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return given ?? [words.join("-")].find((name) => WORKER_NAME.test(name)) ?? "nahida";
}

/** The package's own file, less its `[build]`: only `nahida deploy` knows where the package is. */
function wranglerFile(name: string): string {
  const rest = packaged("wrangler.toml")
    .replace(/^name = .*$/m, `name = "${name}"`)
    .replace(/^\[build\]\n(.+\n)+\n/m, "");
  return `# Deploy with \`nahida deploy\`, which builds the Worker first.\n${rest}`;
}

/** For an editor. The build finds these two by itself, and nahida-sdk is not installed under its own name. */
function typesFile(folder: string): string {
  const inPackage = (path: string): string[] => [
    relative(folder, join(PACKAGE_ROOT, path))
      .replaceAll(sep, "/")
      .replace(/^(?!\.\.\/|\w:)/, "./"),
  ];
  const compilerOptions = {
    target: "esnext",
    module: "preserve",
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    paths: {
      "nahida-sdk": inPackage("src/sdk/index.ts"),
      "nahida-bot/config": inPackage("src/cli/starter/standard.d.ts"),
    },
  };
  return `${JSON.stringify({ compilerOptions, files: ["nahida.config.ts"] }, null, 2)}\n`;
}

async function askForKeys(options: TerminalOptions): Promise<Variables> {
  const otherwise = "Add --yes.";
  const TELEGRAM_BOT_TOKEN = await askText(options, {
    message: "Send /newbot to https://t.me/BotFather, and paste the token here. Enter alone skips it.",
    otherwise,
    secret: true,
    check: (token) => (/^(\d+:[\w-]+)?$/.test(token) ? undefined : "A token looks like 123456:ABC-def."),
  });
  const variable = await askChoice(options, { message: "Whose model?", otherwise, choices: PROVIDERS });
  if (!variable) return { TELEGRAM_BOT_TOKEN };
  const key = await askText(options, {
    message: "Paste its API key. Enter alone skips it.",
    otherwise,
    secret: true,
    check: (text) =>
      /^[\w.+/=:-]*$/.test(text) ? undefined : "Paste the key alone, with no spaces or quotes.",
  });
  return { TELEGRAM_BOT_TOKEN, [variable]: key };
}

/** The example file, with each key on its own line or else at the end. */
function variablesFile(keys: Variables): string {
  let text = packaged(".dev.vars.example").replace(/^# Copy this file.*\n/, "");
  for (const [name, value] of Object.entries(keys).filter(([, value]) => value)) {
    const blank = new RegExp(`\n(# )?${name}=\n`);
    text = blank.test(text) ? text.replace(blank, `\n${name}=${value}\n`) : `${text}\n${name}=${value}\n`;
  }
  return text;
}

function ignoreSecrets(path: string): void {
  const text = readTextFile(path) ?? "";
  const missing = IGNORED.filter((line) => !text.split("\n").includes(line));
  const gap = text === "" || text.endsWith("\n") ? "" : "\n";
  if (missing.length > 0) writeFileSync(path, `${gap}${missing.join("\n")}\n`, { flag: "a" });
}

export async function init(given: string, options: TerminalOptions & { name?: string }): Promise<void> {
  const folder = resolve(given);
  const name = workerName(folder, options.name);
  const has = (file: string): boolean => existsSync(join(folder, file));
  // Wrangler would read either of the JSON files in place of ours.
  const taken = ["nahida.config.ts", "wrangler.toml", "wrangler.json", "wrangler.jsonc"].find(has);
  if (taken) {
    throw new NahidaError(`${folder} has a ${taken} already.`, {
      fix: "Name a new folder: nahida init my-bot",
    });
  }
  const asks = isInteractive(options) && !options.yes && !has(".dev.vars");
  const keys = asks ? await askForKeys(options) : {};

  const files = Object.entries({
    "wrangler.toml": wranglerFile(name),
    "nahida.config.ts": packaged("src/cli/starter/nahida.config.ts.txt"),
    "nahida.yaml": packaged("src/cli/starter/nahida.yaml"),
    "tsconfig.json": typesFile(folder),
    ".dev.vars": variablesFile(keys),
  }).filter(([file]) => !has(file));
  mkdirSync(folder, { recursive: true });
  ignoreSecrets(join(folder, ".gitignore"));
  for (const [file, text] of files) {
    writeFileSync(join(folder, file), text, { flag: "wx", mode: file === ".dev.vars" ? 0o600 : 0o666 });
  }

  const written = files.map(([file]) => file);
  const [way, nahida] = [relative(".", folder), commandIn(folder)];
  print(options, { folder, name, written }, [
    `Wrote ${written.join(", ")} in ${folder}.`,
    "",
    "Next:",
    ...(way ? [`  cd ${/^[\w./-]+$/.test(way) ? way : `"${way}"`}`] : []),
    `  ${nahida} start     to run the bot on this machine, or`,
    `  ${nahida} deploy    to put it on Cloudflare's Free plan`,
  ]);
}
