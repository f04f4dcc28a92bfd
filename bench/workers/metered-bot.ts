import bot, { SessionDurableObject as Session, SystemDurableObject } from "../../src/worker/index.ts";
import { meterCalls } from "./meter.ts";
import { meteredSession, meteredWorker } from "./metered.ts";

meterCalls(SystemDurableObject.prototype, ["report", "maintain"]);

export * from "../../src/worker/index.ts";
export const SessionDurableObject = meteredSession(Session);
export default meteredWorker(bot);
