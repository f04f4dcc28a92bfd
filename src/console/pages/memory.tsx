import { Group, Text, Textarea } from "@mantine/core";
import { IconBulb } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { addFact, forgetFact, listFacts } from "../../api/routes/memory.ts";
import { api, useList } from "../api.ts";
import { texts } from "../language.ts";
import { DANGER, DialogButton } from "../ui/actions.tsx";
import { Page, Panel, Row, When } from "../ui/layout.tsx";
import { SearchBox, SpacePicker } from "../ui/pickers.tsx";
import { Empty, Listed, NO_MATCH } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";

const t = texts({
  lead: [
    "The facts that the bot recalls. A chat reads its own and the shared ones.",
    "机器人记住的事实。每个会话能读到自己的和共享的记忆。",
  ],
  add: ["Add a fact", "添加记忆"],
  fact: ["Fact", "内容"],
  everyone: [
    "Every chat can read a shared fact, guests and groups too.",
    "共享记忆对所有会话可见，包括访客和群聊。",
  ],
  none: ["Nothing is remembered here", "这里还没有记忆"],
  noneWhy: [
    "The bot keeps what it is told to remember, and what it notices in a chat.",
    "机器人会记住被要求记住的事，以及它在聊天中注意到的事。",
  ],
  stated: ["Stated", "明确告知"],
  noticed: ["Noticed in a chat", "从聊天中得知"],
  forget: ["Forget", "忘记"],
});

export default function Memory(): ReactNode {
  const [space, setSpace] = useState("shared");
  const [search, setSearch] = useState<string>();
  const add = (
    <DialogButton
      label={t.add}
      confirm={words.add}
      run={(field) => api.call(addFact, { space, text: field("text") })}
    >
      <Textarea
        name="text"
        label={t.fact}
        description={space === "shared" ? t.everyone : space}
        required
        autosize
        minRows={3}
        data-autofocus
      />
    </DialogButton>
  );
  return (
    <Page title={pageNames.memory} lead={t.lead} actions={add}>
      <Group gap="xs">
        <SpacePicker value={space} onChange={setSpace} />
        <SearchBox onSearch={setSearch} />
      </Group>
      <Panel>
        <Listed
          list={useList(listFacts, { space, search })}
          empty={
            search ? (
              NO_MATCH
            ) : (
              <Empty icon={IconBulb} title={t.none}>
                {t.noneWhy}
              </Empty>
            )
          }
        >
          {({ id, text, source, at }) => (
            <Row
              key={id}
              title={
                <Text inherit fw={400}>
                  {text}
                </Text>
              }
              facts={[t[source], <When key="at" at={at} />]}
              actions={
                <DialogButton label={t.forget} look={DANGER} run={() => api.call(forgetFact, { space, id })}>
                  <Text size="sm">{text}</Text>
                </DialogButton>
              }
            />
          )}
        </Listed>
      </Panel>
    </Page>
  );
}
