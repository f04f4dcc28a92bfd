import { Group, Text } from "@mantine/core";
import { IconListDetails } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { listAudit } from "../../api/routes/audit.ts";
import { useList } from "../api.ts";
import { dateTime } from "../format.ts";
import { texts } from "../language.ts";
import { Page, Panel, Row } from "../ui/layout.tsx";
import { SearchBox } from "../ui/pickers.tsx";
import { Empty, Listed, NO_MATCH } from "../ui/states.tsx";
import { pageNames } from "../words.ts";

const t = texts({
  lead: ["Who changed what, and what ran on your machines.", "谁改了什么，以及你的机器上运行过什么。"],
  event: ["Event, such as role.changed", "事件，如 role.changed"],
  subject: ["Subject, such as a node's name", "对象，如节点名称"],
  by: [(actor: string) => `by ${actor}`, (actor: string) => `操作者 ${actor}`],
  none: ["Nothing has been recorded yet", "还没有记录"],
});

export default function Audit(): ReactNode {
  const [event, setEvent] = useState<string>();
  const [subject, setSubject] = useState<string>();
  return (
    <Page title={pageNames.audit} lead={t.lead}>
      <Group gap="xs">
        <SearchBox label={t.event} onSearch={setEvent} />
        <SearchBox label={t.subject} onSearch={setSubject} />
      </Group>
      <Panel>
        <Listed
          list={useList(listAudit, { event, subject })}
          empty={event || subject ? NO_MATCH : <Empty icon={IconListDetails} title={t.none} />}
        >
          {({ id, at, event, subject, actor, session, detail }) => (
            <Row
              key={id}
              title={event}
              badges={<Text size="sm">{subject}</Text>}
              facts={[
                dateTime(at),
                actor && t.by(actor),
                session !== actor && session,
                ...Object.entries(detail).map(([name, value]) => value !== "" && `${name}: ${value}`),
              ]}
            />
          )}
        </Listed>
      </Panel>
    </Page>
  );
}
