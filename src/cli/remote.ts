import { existsSync } from "node:fs";
import { join } from "node:path";
import { ApiError } from "../node/exit-codes.ts";
import { type Api, connect } from "./api.ts";
import { deploymentFile, lastAddress, secretsFile } from "./data-folder.ts";
import { isLocked } from "./data-lock.ts";
import type { Project } from "./project.ts";
import type { TerminalOptions } from "./terminal.ts";
import { givenVariables, readVariablesFile } from "./variables.ts";

export interface RemoteOptions extends TerminalOptions {
  url?: string;
  deployed?: boolean;
  data: string;
}

/** A bot that was killed leaves its address behind, and another may listen there by now. */
function localAddress(data: string): string | undefined {
  return isLocked(data) ? lastAddress(data) : undefined;
}

/** Where a folder has both bots, the deployed one is never taken in place of a local one that is stopped. */
function addressOf({ url, deployed, data }: RemoteOptions, deployedUrl: string | undefined): string {
  const meansDeployed = deployed || (deployedUrl !== undefined && !existsSync(join(data, "state")));
  const address = url ?? (meansDeployed ? deployedUrl : localAddress(data));
  if (address) return address;
  const other = deployedUrl ? `add --deployed for ${deployedUrl}` : "name a bot with --url";
  throw deployed
    ? new ApiError("unreachable", `${data} knows of no deployed bot.`, `Run \`nahida deploy\`, or ${other}.`)
    : new ApiError("unreachable", `No bot is running on ${data}.`, `Run \`nahida start\`, or ${other}.`);
}

/** Finds the bot that a command is meant for, and its admin token. `signal` ends every call that is under way. */
export function findBot(project: Project, options: RemoteOptions, signal?: AbortSignal): Api {
  const { data } = options;
  const deployment = readVariablesFile(deploymentFile(data));
  const address = addressOf(options, deployment.URL);
  const token =
    process.env.NAHIDA_ADMIN_TOKEN?.trim() ||
    (address === deployment.URL && deployment.NAHIDA_ADMIN_TOKEN) ||
    givenVariables(project.variablesFile).NAHIDA_ADMIN_TOKEN ||
    readVariablesFile(secretsFile(data)).NAHIDA_ADMIN_TOKEN;
  if (!token)
    throw new ApiError("unauthorized", `There is no admin token in ${data}.`, "Set NAHIDA_ADMIN_TOKEN.");
  return connect(address, token, signal);
}
