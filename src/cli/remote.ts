import { ApiError } from "../node/exit-codes.ts";
import { type Api, connect } from "./api.ts";
import { lastAddress, secretsFile } from "./data-folder.ts";
import type { Project } from "./project.ts";
import { givenVariables, readVariablesFile } from "./variables.ts";

export interface RemoteOptions {
  url?: string;
  data: string;
  json?: boolean;
}

/** Finds the bot that a command is meant for, and its admin token. */
export function findBot(project: Project, { url, data }: RemoteOptions): Api {
  const address = url ?? lastAddress(data);
  if (!address) {
    throw new ApiError(
      "unreachable",
      `No bot is running on ${data}.`,
      "Run `npm start`, or name a bot with --url.",
    );
  }
  const token =
    givenVariables(project.variablesFile).NAHIDA_ADMIN_TOKEN ??
    readVariablesFile(secretsFile(data)).NAHIDA_ADMIN_TOKEN;
  if (!token)
    throw new ApiError("unauthorized", `There is no admin token in ${data}.`, "Set NAHIDA_ADMIN_TOKEN.");
  return connect(address, token);
}
