import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { machineFor } from "./harness.ts";

/** The real node process, paired as `home` and online, with this in its node.yaml. */
export async function startConfiguredNode(bot, settings, env) {
  const machine = await machineFor(bot);
  mkdirSync(machine.home, { recursive: true });
  writeFileSync(join(machine.home, "node.yaml"), stringify(settings));
  const node = machine.launch(["run", "--url", bot.runtime.url, "--pair", await bot.pairingCode()], env);
  await node.connected();
  return Object.assign(node, machine);
}
