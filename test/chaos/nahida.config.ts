import { defineConfig } from "nahida-sdk";
import withProbe from "../bot/nahida.config.ts";
import waiter from "./plugin.ts";

export default defineConfig({ plugins: [...withProbe.plugins, waiter] });
