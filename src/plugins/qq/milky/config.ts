import { type PluginContext, secret } from "nahida-sdk";
import * as z from "zod";
import { sharedConfig, webAddress } from "../config.ts";

export const configSchema = z.strictObject({
  baseUrl: webAddress("https://qq.example.com")
    .optional()
    .describe("The address of the Milky server, up to /api. Without it the channel is off."),
  accessToken: secret().optional().describe("The access token of the Milky server's API."),
  ...sharedConfig.shape,
});

export type Config = z.infer<typeof configSchema>;
export type Context = PluginContext<Config>;
