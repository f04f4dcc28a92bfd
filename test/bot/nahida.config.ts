import { defineConfig } from "nahida-sdk";
import standard from "../../nahida.config.ts";
import probe from "./probe.ts";

export default defineConfig({ plugins: [...standard.plugins, probe] });
