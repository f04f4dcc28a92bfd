import { defineConfig } from "nahida-sdk";
import httpChat from "../../examples/http-chat/index.ts";
import notifier from "../../examples/notifier/index.ts";
import ollamaNative from "../../examples/ollama-native/index.ts";
import weather from "../../examples/weather/index.ts";
import standard from "../../nahida.config.ts";

export default defineConfig({ plugins: [...standard.plugins, weather, ollamaNative, notifier, httpChat] });
