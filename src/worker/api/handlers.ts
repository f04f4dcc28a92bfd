import { AUDIT } from "./audit.ts";
import { BACKUP } from "./backup.ts";
import { CHANNELS } from "./channels.ts";
import { CHAT } from "./chat.ts";
import { DOCTOR } from "./doctor.ts";
import { FILES } from "./files.ts";
import type { Handler } from "./handler.ts";
import { INSTALLED_PLUGINS } from "./installed-plugins.ts";
import { JOBS } from "./jobs.ts";
import { LOGIN } from "./login.ts";
import { LOGS } from "./logs.ts";
import { MEMORY } from "./memory.ts";
import { METRICS } from "./metrics.ts";
import { MODELS } from "./models.ts";
import { NODES } from "./nodes.ts";
import { PEOPLE } from "./people.ts";
import { PLUGINS } from "./plugins.ts";
import { REQUESTS } from "./requests.ts";
import { RESTORE } from "./restore.ts";
import { SESSIONS } from "./sessions.ts";
import { SETTINGS } from "./settings.ts";
import { SETTINGS_FORMS } from "./settings-forms.ts";
import { SETUP } from "./setup.ts";
import { TASKS } from "./tasks.ts";
import { USAGE } from "./usage.ts";
import { WORKSPACES } from "./workspaces.ts";

/** All that is mounted, and all that the OpenAPI document lists. */
export const HANDLERS: Handler[] = [
  ...AUDIT,
  ...BACKUP,
  ...CHANNELS,
  ...CHAT,
  ...DOCTOR,
  ...FILES,
  ...INSTALLED_PLUGINS,
  ...JOBS,
  ...LOGIN,
  ...LOGS,
  ...MEMORY,
  ...METRICS,
  ...MODELS,
  ...NODES,
  ...PEOPLE,
  ...REQUESTS,
  ...RESTORE,
  ...SESSIONS,
  ...PLUGINS,
  ...SETTINGS,
  ...SETTINGS_FORMS,
  ...SETUP,
  ...TASKS,
  ...USAGE,
  ...WORKSPACES,
];
