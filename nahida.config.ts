import { defineConfig } from "nahida-sdk";
import agents from "./src/plugins/agents/index.ts";
import archive from "./src/plugins/archive/index.ts";
import browser from "./src/plugins/browser/index.ts";
import code from "./src/plugins/code/index.ts";
import commands from "./src/plugins/commands/index.ts";
import cron from "./src/plugins/cron/index.ts";
import gateway from "./src/plugins/gateway/index.ts";
import generate from "./src/plugins/generate/index.ts";
import mcp from "./src/plugins/mcp/index.ts";
import memory from "./src/plugins/memory/index.ts";
import message from "./src/plugins/message/index.ts";
import nodes from "./src/plugins/nodes/index.ts";
import providers from "./src/plugins/providers/index.ts";
import { milky, onebot } from "./src/plugins/qq/index.ts";
import telegram from "./src/plugins/telegram/index.ts";
import { webFetch, webSearch } from "./src/plugins/web/index.ts";
import webchat from "./src/plugins/webchat/index.ts";
import workspace from "./src/plugins/workspace/index.ts";
import xSearch from "./src/plugins/x-search/index.ts";

export default defineConfig({
  plugins: [
    telegram,
    milky,
    onebot,
    webchat,
    providers,
    commands,
    workspace,
    memory,
    message,
    archive,
    webFetch,
    webSearch,
    code,
    cron,
    agents,
    generate,
    xSearch,
    mcp,
    nodes,
    browser,
    gateway,
  ],
});
