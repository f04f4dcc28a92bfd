export interface BotStatus {
  version: string;
  /** `provider/model`; null while no model is configured. */
  model: string | null;
  channels: string[];
  /** What is wrong but does not stop the bot. Absent in a group, since it names settings. */
  problems?: string[];
}

/**
 * The bot's own settings, for owners. All but `status` is refused in a group. A change takes an approved call,
 * and can bring no secret and move no address.
 *
 * @example
 * async needsApproval({ name }, { settings }) {
 *   await settings.check({ name });
 *   return true;
 * },
 * run: ({ name }, { settings }) => settings.change({ name }),
 */
export interface SettingsService {
  status(): Promise<BotStatus>;
  /** What is in force, with secrets masked. `path` is a key such as `agent.maxSteps`, and defaults to all. */
  read(path?: string): Promise<{ version: number; value: unknown }>;
  /** Throws what `change` would, approval aside, and saves nothing. */
  check(patch: Record<string, unknown>): Promise<void>;
  /** Saves a JSON merge patch as a new version, as the API does. */
  change(patch: Record<string, unknown>): Promise<{ version: number }>;
}
