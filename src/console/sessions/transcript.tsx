import { Box, Divider, Stack, Text } from "@mantine/core";
import { IconMessages } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import type { Item } from "../../api/route.ts";
import { listTranscript } from "../../api/routes/sessions.ts";
import { useList } from "../api.ts";
import { dateTime } from "../format.ts";
import { texts } from "../language.ts";
import { Facts, Fold, Panel } from "../ui/layout.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Empty, Loaded, More } from "../ui/states.tsx";

const t = texts({
  none: ["Nothing has been said to the model", "还没有发给模型的消息"],
  earlier: ["Show earlier messages", "显示更早的消息"],
  fresh: ["New conversation", "新对话"],
  reasoning: ["Reasoning", "思考过程"],
  result: ["Result", "结果"],
  error: ["Error", "出错"],
  images: [(count: number) => `Images: ${count}`, (count: number) => `${count} 张图片`],
});

/** The lines that the bot put before a message, for the model, are set smaller. */
function Said({ text }: { text: string }): ReactNode {
  const header = /^(\[(meta|note) .*\n)*/.exec(text)?.[0] ?? "";
  return (
    <div className="bubble">
      <Text fz={11} c="dimmed">
        {header}
      </Text>
      {text.slice(header.length)}
    </div>
  );
}

function Entry({
  type,
  text,
  at,
  images,
  model,
  reasoning,
  toolCalls = [],
  isError,
}: Item<typeof listTranscript>): ReactNode {
  if (type === "result") {
    const label = (
      <Text span inherit fw={600} c={isError ? "red" : undefined}>
        {isError ? t.error : t.result}
      </Text>
    );
    return (
      <Fold
        summary={
          <>
            {label} {text.slice(0, 200)}
          </>
        }
      >
        {text}
      </Fold>
    );
  }
  if (type === "user") {
    return (
      <Stack gap={4} align="flex-end" mt="xs">
        <Said text={text} />
        <Facts>{[images && t.images(images), dateTime(at)]}</Facts>
      </Stack>
    );
  }
  return (
    <>
      {reasoning && <Fold summary={t.reasoning}>{reasoning}</Fold>}
      {text && (
        <Stack gap={4}>
          <Markdown>{text}</Markdown>
          <Facts>{[model, dateTime(at)]}</Facts>
        </Stack>
      )}
      {toolCalls.map((call, place) => (
        <Fold
          key={place}
          summary={
            <>
              <b>{call.name}</b> {call.arguments.slice(0, 200)}
            </>
          }
        >
          {call.arguments}
        </Fold>
      ))}
    </>
  );
}

export function Transcript({ session }: { session: string }): ReactNode {
  const list = useList(listTranscript, { session });
  return (
    <Panel>
      <Loaded query={list}>
        {(entries) => (
          <Box className="from-the-end" mah="max(320px, 100dvh - 220px)">
            <Stack gap="xs" p="md">
              <More list={list} label={t.earlier} />
              {entries.length === 0 && <Empty icon={IconMessages} title={t.none} />}
              {entries.toReversed().map((entry, place, all) => (
                <Fragment key={entry.seq}>
                  {place > 0 && all[place - 1]?.conversation !== entry.conversation && (
                    <Divider label={t.fresh} />
                  )}
                  <Entry {...entry} />
                </Fragment>
              ))}
            </Stack>
          </Box>
        )}
      </Loaded>
    </Panel>
  );
}
