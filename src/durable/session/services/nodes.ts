import type { NodeService, Plugin } from "nahida-sdk";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

export function nodeService(
  _session: Session,
  _standing: Admitted,
  _call: { plugin: Plugin; signal: AbortSignal; isApproved: boolean; isSuspect(): boolean },
): NodeService {
  return {};
}
