// What an editor is told of nahida-bot/config. The real file would bring in every plugin and the Workers' types.
import type { defineConfig } from "../../sdk/index.ts";

declare const standard: ReturnType<typeof defineConfig>;
export default standard;
