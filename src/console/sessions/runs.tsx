import { Badge, Box, Stack, Text } from "@mantine/core";
import { IconTimeline } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Item } from "../../api/route.ts";
import { listRuns } from "../../api/routes/sessions.ts";
import { useList } from "../api.ts";
import { compact, duration } from "../format.ts";
import { texts } from "../language.ts";
import { Panel, Row, When } from "../ui/layout.tsx";
import { Empty, Listed } from "../ui/states.tsx";

type Run = Item<typeof listRuns>;

const t = texts({
  none: ["No runs yet", "还没有运行记录"],
  queued: [(time: string) => `queued for ${time}`, (time: string) => `排队 ${time}`],
  tokens: [
    (input: string, cached: string, output: string) => `${input} in (${cached} cached), ${output} out`,
    (input: string, cached: string, output: string) => `输入 ${input}（缓存 ${cached}），输出 ${output}`,
  ],
  noResult: ["no result", "无结果"],
});

const outcomes = texts({
  running: ["Running", "运行中"],
  done: ["Done", "完成"],
  stopped: ["Stopped", "已停止"],
  failed: ["Failed", "失败"],
});
const COLORS = { running: "cyan", done: "leaf", stopped: "gray", failed: "red" };

interface Bar {
  id: string;
  name: string;
  /** Since the run's start. */
  from: number;
  ms: number | undefined;
  color: string;
  note?: string;
  error?: string;
}

function barsOf({ steps, startedAt }: Run): Bar[] {
  return steps.flatMap(({ model, ms, tokens, tools, ...step }, place) => {
    const from = Math.max(0, step.startedAt - startedAt);
    const note = tokens && t.tokens(compact(tokens.input), compact(tokens.cached), compact(tokens.output));
    return [
      { id: `${place}`, name: model, from, ms, color: "leaf.5", note },
      ...tools.map((tool, call) => ({
        id: `${place}.${call}`,
        from: from + ms,
        ...tool,
        ms: tool.ms,
        color: tool.error ? "red.5" : "cyan.6",
      })),
    ];
  });
}

function Timeline({ run }: { run: Run }): ReactNode {
  const bars = barsOf(run);
  const length = Math.max(1, ...bars.map(({ from, ms = 0 }) => from + ms));
  return (
    <Stack gap={6} mt={4}>
      {bars.map(({ id, name, from, ms, color, note, error }) => (
        <Box key={id} className="split" style={{ "--side": "440px", gap: "2px 16px", alignItems: "center" }}>
          <Text size="xs">
            {name}{" "}
            <Text span inherit c="dimmed">
              {[ms === undefined ? t.noResult : duration(ms), note].filter(Boolean).join(" · ")}
            </Text>
            {error && (
              <Text span inherit c="red" display="block">
                {error}
              </Text>
            )}
          </Text>
          <Box bg="var(--tint)" bdrs={4} aria-hidden>
            <Box
              h={8}
              bdrs={4}
              bg={color}
              miw={4}
              ml={`min(${(from / length) * 100}%, 100% - 4px)`}
              w={`${((ms ?? 0) / length) * 100}%`}
            />
          </Box>
        </Box>
      ))}
    </Stack>
  );
}

export function Runs({ session }: { session: string }): ReactNode {
  return (
    <Panel>
      <Listed
        list={useList(listRuns, { session, limit: 20 })}
        empty={<Empty icon={IconTimeline} title={t.none} />}
      >
        {(run) => (
          <Row
            key={run.id}
            title={run.trigger}
            badges={<Badge color={COLORS[run.outcome]}>{outcomes[run.outcome]}</Badge>}
            facts={[
              <When key="at" at={run.startedAt} />,
              run.endedAt && duration(run.endedAt - run.startedAt),
              run.waitMs && t.queued(duration(run.waitMs)),
            ]}
          >
            {run.error && (
              <Text size="xs" c="red">
                {run.error}
              </Text>
            )}
            <Timeline run={run} />
          </Row>
        )}
      </Listed>
    </Panel>
  );
}
