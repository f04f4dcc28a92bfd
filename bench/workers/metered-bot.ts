import bot, { SessionDurableObject as Session } from "../../src/worker/index.ts";
import { meteredSession, meteredWorker } from "./metered.ts";

export * from "../../src/worker/index.ts";
export const SessionDurableObject = meteredSession(Session);
export default meteredWorker(bot);
