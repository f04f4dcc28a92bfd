import { readWranglerConfig, type WranglerConfig } from "../src/cli/wrangler-config.ts";

/** The bot's compatibility date and flags, with only the binding that the floor uses. */
export const FLOOR_BINDINGS: WranglerConfig = {
  ...readWranglerConfig(),
  d1_databases: [],
  r2_buckets: [],
  durable_objects: { bindings: [{ name: "SESSIONS", class_name: "SessionDurableObject" }] },
};
