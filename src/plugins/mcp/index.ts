import { definePlugin } from "nahida-sdk";

export default definePlugin({ id: "mcp", name: "MCP servers", version: "1.0.0", setup() {} });
