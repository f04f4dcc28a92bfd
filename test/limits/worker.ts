// The bot as the tests run it. The guard comes first, so that no module keeps an unguarded `fetch` or timer.
import "./guard.ts";
import * as bot from "../../src/worker/index.ts";
import { guardedObject, guardedWorker } from "./guard.ts";

export * from "../../src/worker/index.ts";
export const SessionDurableObject = guardedObject(bot.SessionDurableObject);
export const GatewayDurableObject = guardedObject(bot.GatewayDurableObject);
export const SystemDurableObject = guardedObject(bot.SystemDurableObject);
export default guardedWorker(bot.default);
