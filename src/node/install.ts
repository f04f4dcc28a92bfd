import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { dirname } from "node:path";
import { NahidaError } from "../sdk/errors.ts";
import { installationFor, type Service } from "./service-files.ts";

export function install(service: Service, { isDryRun }: { isDryRun: boolean }): void {
  const { username, uid } = userInfo();
  const { file, text, encoding, stop, commands } = installationFor(service, {
    platform: process.platform,
    user: { name: username, uid, home: homedir() },
    path: process.env.PATH ?? "",
  });
  if (isDryRun) {
    console.log(
      [`Would write ${file}:`, "", text, "and run:", ...commands.map((argv) => argv.join(" "))].join("\n"),
    );
    return;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, encoding);
  if (stop?.[0]) spawnSync(stop[0], stop.slice(1), { stdio: "ignore" });
  for (const [program = "", ...args] of commands) {
    const { status, error } = spawnSync(program, args, { stdio: "inherit" });
    if (status === 0) continue;
    throw new NahidaError(`Wrote ${file}, but \`${program} ${args.join(" ")}\` failed.`, {
      fix: error?.message,
    });
  }
  console.log(`The node ${service.name} is running as a service, from ${file}.`);
}
