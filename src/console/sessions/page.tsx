import { Badge, Group, SegmentedControl } from "@mantine/core";
import { IconMessages } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { listSessions } from "../../api/routes/sessions.ts";
import { useList } from "../api.ts";
import { texts } from "../language.ts";
import { Page, Panel, Row, When } from "../ui/layout.tsx";
import { optionsOf, SearchBox } from "../ui/pickers.tsx";
import { Empty, Listed, NO_MATCH } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { sessionAddress } from "./address.ts";
import { Session } from "./session.tsx";

const t = texts({
  lead: ["Each chat and topic that the bot has served.", "机器人服务过的每个聊天和话题。"],
  none: ["No sessions yet", "还没有会话"],
  noneWhy: [
    "One appears here when someone who has been let in writes to the bot.",
    "获准使用的人给机器人发消息后，会话会出现在这里。",
  ],
  undelivered: [(count: number) => `${count} undelivered`, (count: number) => `${count} 条未送达`],
});

const kinds = texts({
  private: ["Private", "私聊"],
  group: ["Group", "群聊"],
  undelivered: ["Undelivered", "未送达"],
});

function Sessions({ filter }: { filter: string | undefined }): ReactNode {
  const [, navigate] = useLocation();
  const [search, setSearch] = useState<string>();
  const kind = filter === "private" || filter === "group" ? filter : undefined;
  const only = filter === "undelivered" ? filter : undefined;
  const sessions = useList(listSessions, { search, kind, only });
  return (
    <Page title={pageNames.sessions} lead={t.lead}>
      <Group gap="xs">
        <SearchBox onSearch={setSearch} />
        <SegmentedControl
          data={optionsOf({ all: words.all, ...kinds })}
          value={kind ?? only ?? "all"}
          onChange={(next) => navigate(`/sessions/${next}`, { replace: true })}
        />
      </Group>
      <Panel>
        <Listed
          list={sessions}
          empty={
            search || kind || only ? (
              NO_MATCH
            ) : (
              <Empty icon={IconMessages} title={t.none}>
                {t.noneWhy}
              </Empty>
            )
          }
        >
          {({ id, name, kind, activeAt, undelivered }) => (
            <Row
              key={id}
              href={sessionAddress(id, undelivered > 0 && only ? "undelivered" : undefined)}
              title={name || id}
              badges={undelivered > 0 && <Badge color="red">{t.undelivered(undelivered)}</Badge>}
              facts={[kinds[kind], name && id, <When key="at" at={activeAt} />]}
            />
          )}
        </Listed>
      </Panel>
    </Page>
  );
}

/** A session's id has a colon, and a filter has none. */
export default function SessionsPage({ parts: [first, tab] }: { parts: string[] }): ReactNode {
  const id = decodeURIComponent(first ?? "");
  return id.includes(":") ? <Session key={id} session={id} tab={tab} /> : <Sessions filter={first} />;
}
