import { readUsage } from "../../api/routes/usage.ts";
import { reportUsage } from "../../store/usage.ts";
import { databaseOf, handle } from "./handler.ts";

export const USAGE = [
  handle(readUsage, async (query, { env }) => ({ lines: await reportUsage(await databaseOf(env), query) })),
];
