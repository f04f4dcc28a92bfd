import { AUDIT } from "./audit.ts";
import { CHANNELS } from "./channels.ts";
import type { Handler } from "./handler.ts";
import { JOBS } from "./jobs.ts";
import { LOGIN } from "./login.ts";
import { NODES } from "./nodes.ts";
import { PEOPLE } from "./people.ts";
import { SETTINGS } from "./settings.ts";
import { SETUP } from "./setup.ts";
import { TASKS } from "./tasks.ts";
import { USAGE } from "./usage.ts";

/** All that is mounted, and all that the OpenAPI document lists. */
export const HANDLERS: Handler[] = [
  ...AUDIT,
  ...CHANNELS,
  ...JOBS,
  ...LOGIN,
  ...NODES,
  ...PEOPLE,
  ...SETTINGS,
  ...SETUP,
  ...TASKS,
  ...USAGE,
];
