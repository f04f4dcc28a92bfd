import floor, { SessionDurableObject as Session } from "./floor.ts";
import { meteredSession, meteredWorker } from "./metered.ts";

export const SessionDurableObject = meteredSession(Session);
export default meteredWorker(floor);
