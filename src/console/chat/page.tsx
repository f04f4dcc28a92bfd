import { Center, Group, Loader, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconMessageCircle } from "@tabler/icons-react";
import { type ReactNode, useDeferredValue, useRef } from "react";
import { MAIN_CHAT, sendChatCommand } from "../../api/routes/chat.ts";
import { api } from "../api.ts";
import { texts } from "../language.ts";
import { ActionButton } from "../ui/actions.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { pageNames } from "../words.ts";
import { Composer } from "./composer.tsx";
import { Item } from "./items.tsx";
import { useLiveChat } from "./live.ts";

const t = texts({
  fresh: ["New conversation", "新对话"],
  hello: ["Say hello", "打个招呼"],
  helloWhy: ["You speak as an owner here, with every tool.", "在这里你以主人的身份说话，可以使用所有工具。"],
  earlier: ["Show earlier messages", "显示更早的消息"],
  working: ["The bot is working", "机器人正在处理"],
});

export default function Chat(): ReactNode {
  useDocumentTitle(`${pageNames.chat} · Nahida`);
  const chat = MAIN_CHAT;
  const { items, draft, busy, isLoaded, failure, reconnect, readEarlier } = useLiveChat(chat);
  const lagging = useDeferredValue(draft);
  const scroller = useRef<HTMLDivElement>(null);
  const results = new Map(
    items.flatMap((item) => (item.type === "result" ? [[item.call, item] as const] : [])),
  );
  return (
    <Stack className="chat" maw={820} mx="auto" gap="sm">
      <Group gap="sm">
        <Title order={1} size="h3">
          {pageNames.chat}
        </Title>

        <ActionButton ml="auto" run={() => api.call(sendChatCommand, { chat, line: "new" })}>
          {t.fresh}
        </ActionButton>
      </Group>
      <div ref={scroller} className="panel from-the-end">
        <Stack gap="sm" p="md" mb="auto" role="log" aria-label={pageNames.chat}>
          {readEarlier && (
            <Center>
              <ActionButton variant="subtle" run={readEarlier}>
                {t.earlier}
              </ActionButton>
            </Center>
          )}
          {!isLoaded && !failure && <Loading />}
          {isLoaded && items.length === 0 && (
            <Empty icon={IconMessageCircle} title={t.hello}>
              {t.helloWhy}
            </Empty>
          )}
          {items.map((item) => (
            <Item
              key={item.id}
              chat={chat}
              item={item}
              result={item.type === "tool" ? results.get(item.call) : undefined}
            />
          ))}
          {/* A screen reader gets the reply once, when it is whole. */}
          {draft && (
            <div aria-hidden>
              <Markdown>{lagging}</Markdown>
            </div>
          )}
          {busy && <Loader type="dots" size="sm" role="img" aria-label={t.working} />}
          <Failure error={failure} retry={reconnect} />
        </Stack>
      </div>
      <Composer chat={chat} busy={busy} onSent={() => scroller.current?.scrollTo({ top: 0 })} />
    </Stack>
  );
}
