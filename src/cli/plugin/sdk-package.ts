import { exec, execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { NahidaError } from "../../sdk/errors.ts";
import { SDK_VERSION } from "../../sdk/manifest.ts";
import { IS_CLONE, PACKAGE_ROOT } from "../project.ts";

export const SDK_SOURCE = join(PACKAGE_ROOT, "src/sdk");
export const SDK_TARBALL = `nahida-sdk-${SDK_VERSION}.tgz`;
/** A packed bot has no compiler, so it brings the tarball along in this folder. */
export const PACKED_SDK_FOLDER = join(PACKAGE_ROOT, "dist/vendor");

function failed(what: string): (error: Error & { stdout?: string }) => never {
  return (cause) => {
    throw new NahidaError(`Could not ${what} nahida-sdk. ${cause.message}${cause.stdout ?? ""}`, { cause });
  };
}

/** Makes `folder` the package as it is released. In the repository, its exports are the TypeScript source. */
export async function buildSdk(folder: string): Promise<void> {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(SDK_SOURCE, "package.json"), "utf8"));
  const tsc = join(PACKAGE_ROOT, "node_modules/typescript/bin/tsc");
  const args = [tsc, "-p", join(SDK_SOURCE, "tsconfig.build.json"), "--outDir", join(folder, "dist")];
  await promisify(execFile)(process.execPath, args).catch(failed("compile"));
  cpSync(join(PACKAGE_ROOT, "LICENSE"), join(folder, "LICENSE"));
  const exports = Object.entries<string>(manifest.exports).map(([name, source]) => {
    const built = source.replace(/^\.\/(.+)\.ts$/, "./dist/$1");
    return [name, { types: `${built}.d.ts`, default: `${built}.js` }];
  });
  const released = { ...manifest, exports: Object.fromEntries(exports), files: ["dist"] };
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(released, null, 2)}\n`);
}

/** Puts the SDK's tarball in `folder`. It uses no network, and changes nothing in the bot's own folder. */
export async function packSdk(folder: string): Promise<void> {
  const ready = join(PACKED_SDK_FOLDER, SDK_TARBALL);
  mkdirSync(folder, { recursive: true });
  if (!IS_CLONE) return cpSync(ready, join(folder, SDK_TARBALL));
  const stage = mkdtempSync(join(tmpdir(), "nahida-sdk-"));
  try {
    await buildSdk(stage);
    cpSync(join(SDK_SOURCE, "README.md"), join(stage, "README.md"));
    // Through a shell, since npm is a batch file on Windows.
    await promisify(exec)("npm pack --offline --no-dry-run --pack-destination .", { cwd: stage }).catch(
      failed("pack"),
    );
    cpSync(join(stage, SDK_TARBALL), join(folder, SDK_TARBALL));
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
