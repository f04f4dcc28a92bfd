import { type PluginContext, secret } from "nahida-sdk";
import * as z from "zod";
import { sharedConfig } from "../config.ts";

export const configSchema = z.strictObject({
  accessToken: secret()
    .optional()
    .describe("What the OneBot server presents. Only the variable opens the socket."),
  ...sharedConfig.shape,
});

export type Config = z.infer<typeof configSchema>;
export type Context = PluginContext<Config>;
