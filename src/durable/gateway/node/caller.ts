import { InputError, NahidaError, type NodeResult, PermissionDenied } from "nahida-sdk";
import { edgeFrame, type Frame, MAX_CALL_SECONDS } from "../../../protocol/frames.ts";
import { fits, MAX_JSON } from "../../../protocol/wire.ts";
import { failureText, type Reply } from "./calls.ts";

/** A frame that the node could not read would cost it its connection each time that it was sent. */
export function sendable<Sent extends Frame<"check" | "call">>(frame: Sent): Sent {
  if (!fits(frame)) throw new InputError(`A call to a node may have ${MAX_JSON} characters at most.`);
  if (edgeFrame.safeParse(frame).success && frame.input !== undefined) return frame;
  throw new InputError(`A call needs a capability, an input and a timeout of ${MAX_CALL_SECONDS} s at most.`);
}

export function errorOf(node: string, reply: Exclude<Reply, { type: "result" }>): NahidaError {
  if (reply.type === "running") {
    return new NahidaError(`Node ${node} did not answer in time. The outcome of the call is unknown.`);
  }
  const isRefusal = reply.code === "denied" || reply.code === "needs_approval";
  return new (isRefusal ? PermissionDenied : NahidaError)(failureText(node, reply));
}

export function resultOf(node: string, reply: Reply): NodeResult {
  if (reply.type !== "result") throw errorOf(node, reply);
  return { text: reply.text, data: reply.data && JSON.parse(reply.data), body: reply.body };
}
