import { Badge, Code } from "@mantine/core";
import type { ReactNode } from "react";
import { decideRequest, listRequests } from "../../api/routes/people.ts";
import { api, useList } from "../api.ts";
import { fromNow } from "../format.ts";
import { texts } from "../language.ts";
import { ActionButton } from "../ui/actions.tsx";
import { Facts, Panel, Row } from "../ui/layout.tsx";
import { Listed } from "../ui/states.tsx";
import { words } from "../words.ts";

const REFRESH_MS = 10_000;

const t = texts({
  title: ["Requests", "待处理的请求"],
  none: [
    "Nobody is waiting. A stranger who writes to the bot appears here, and so does a tool call that needs approval.",
    "暂无请求。给机器人发消息的陌生人，以及需要批准的工具调用，会出现在这里。",
  ],
  pairing: ["Asks to be let in", "请求使用"],
  call: ["Tool call", "工具调用"],
  expires: [(when: string) => `expires ${when}`, (when: string) => `${when}过期`],
  approved: ["Approved", "已批准"],
  denied: ["Denied", "已拒绝"],
});

export function Requests(): ReactNode {
  const requests = useList(listRequests, {}, { everyMs: REFRESH_MS });
  return (
    <Panel title={t.title}>
      <Listed
        list={requests}
        empty={
          <div className="row">
            <Facts>{t.none}</Facts>
          </div>
        }
      >
        {({ code, kind, subject, label, expiresAt, call }) => (
          <Row
            key={code}
            title={label || subject}
            badges={<Badge color="orange">{t[kind]}</Badge>}
            facts={[subject, call?.by !== subject && call?.by, code, t.expires(fromNow(expiresAt))]}
            actions={
              <>
                <ActionButton
                  variant="filled"
                  done={t.approved}
                  run={() => api.call(decideRequest, { code, choice: "approve" })}
                >
                  {words.approve}
                </ActionButton>
                <ActionButton done={t.denied} run={() => api.call(decideRequest, { code, choice: "deny" })}>
                  {words.deny}
                </ActionButton>
              </>
            }
          >
            {/* An owner approves exactly this, so none of it is scrolled out of sight. */}
            {call && (
              <Code block mah="none">
                {call.arguments}
              </Code>
            )}
          </Row>
        )}
      </Listed>
    </Panel>
  );
}
