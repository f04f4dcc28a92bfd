export { type CallOptions, type MockBot, mockBot } from "./mock-bot.ts";
export type { MockOptions, Records } from "./surroundings.ts";
