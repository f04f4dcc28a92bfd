import { defineConfig } from "nahida-sdk";
import standard from "../../nahida.config.ts";
import { FIXTURES } from "./fixtures.ts";

export default defineConfig({ plugins: [...standard.plugins, ...FIXTURES] });
