import { AreaChart, BarChart } from "@mantine/charts";
import { Box, Center, Group, Paper, SimpleGrid, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { Output } from "../../api/route.ts";
import { readSeries } from "../../api/routes/metrics.ts";
import { useRead } from "../api.ts";
import { compact, cost, duration, percent } from "../format.ts";
import { locale, texts } from "../language.ts";
import { Loaded } from "../ui/states.tsx";

const HEIGHT = 124;
const SPANS = {
  day: { by: "hour", count: 24 },
  week: { by: "day", count: 7 },
  month: { by: "day", count: 30 },
} as const;

export type Span = keyof typeof SPANS;
type Point = Output<typeof readSeries>["points"][number];

const t = texts({
  messages: ["Messages", "消息"],
  answered: ["Answered", "已回复"],
  failed: ["Failed", "失败"],
  failures: [(count: string) => `${count} failed`, (count: string) => `${count} 条失败`],
  latency: ["Time to answer", "回复耗时"],
  mean: ["on average", "平均"],
  tokens: ["Tokens", "Token"],
  input: ["Input", "输入"],
  output: ["Output", "输出"],
  cached: [
    (share: string) => `${share} of the input was cached`,
    (share: string) => `输入的 ${share} 命中缓存`,
  ],
  cost: ["Cost", "费用"],
  priced: ["of models that have a price", "仅含已设置价格的模型"],
  nothing: ["Nothing in this period", "这段时间没有数据"],
});

const LABELS = {
  hour: new Intl.DateTimeFormat(locale, { hour: "numeric" }),
  day: new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" }),
};

function Card({
  title,
  total,
  show,
  note,
  children,
}: {
  title: string;
  total: number;
  show(value: number): string;
  note: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Paper component="section" className="panel" p="md" aria-label={title}>
      <Title order={2} fz="sm" fw={550} c="dimmed">
        {title}
      </Title>
      <Group gap="xs" align="baseline" mb="xs">
        <Text fz={26} fw={650}>
          {total > 0 ? show(total) : "–"}
        </Text>
        {total > 0 && (
          <Text size="xs" c="dimmed">
            {note}
          </Text>
        )}
      </Group>
      <Box h={HEIGHT}>
        {total > 0 ? (
          children
        ) : (
          <Center h="100%" c="dimmed" fz="sm">
            {t.nothing}
          </Center>
        )}
      </Box>
    </Paper>
  );
}

function Cards({ points, by }: { points: Point[]; by: keyof typeof LABELS }): ReactNode {
  const sum = (part: (point: Point) => number): number =>
    points.reduce((total, point) => total + part(point), 0);
  const messages = sum((point) => point.messages);
  const timed = sum((point) => (point.latencyMs === null ? 0 : point.messages));
  const input = sum((point) => point.input);
  const chart = {
    h: HEIGHT,
    dataKey: "label",
    data: points.map((point) => ({
      ...point,
      label: LABELS[by].format(point.at),
      answered: point.messages - point.failures,
    })),
    tickLine: "none",
    strokeDasharray: "2 4",
    xAxisProps: { minTickGap: 20 },
    yAxisProps: { width: 44, tickCount: 3 },
  } as const;
  const area = {
    ...chart,
    curveType: "monotone",
    fillOpacity: 0.25,
    withDots: by === "hour" || points.length < 10,
    dotProps: { r: 2 },
  } as const;
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }}>
      <Card
        title={t.messages}
        total={messages}
        show={compact}
        note={t.failures(compact(sum((point) => point.failures)))}
      >
        <BarChart
          {...chart}
          type="stacked"
          maxBarWidth={28}
          valueFormatter={compact}
          series={[
            { name: "answered", label: t.answered, color: "leaf.5" },
            { name: "failures", label: t.failed, color: "red.5" },
          ]}
        />
      </Card>
      <Card
        title={t.latency}
        total={timed && sum((point) => (point.latencyMs ?? 0) * point.messages) / timed}
        show={duration}
        note={t.mean}
      >
        <AreaChart
          {...area}
          valueFormatter={duration}
          series={[{ name: "latencyMs", label: t.latency, color: "cyan.6" }]}
        />
      </Card>
      <Card
        title={t.tokens}
        total={input + sum((point) => point.output)}
        show={compact}
        note={t.cached(percent(input && sum((point) => point.cached) / input))}
      >
        <BarChart
          {...chart}
          type="stacked"
          maxBarWidth={28}
          valueFormatter={compact}
          series={[
            { name: "input", label: t.input, color: "cyan.6" },
            { name: "output", label: t.output, color: "indigo.5" },
          ]}
        />
      </Card>
      <Card title={t.cost} total={sum((point) => point.cost)} show={cost} note={t.priced}>
        <AreaChart
          {...area}
          valueFormatter={cost}
          series={[{ name: "cost", label: t.cost, color: "leaf.5" }]}
        />
      </Card>
    </SimpleGrid>
  );
}

export function Charts({ span }: { span: Span }): ReactNode {
  const series = useRead(readSeries, SPANS[span]);
  return <Loaded query={series}>{({ points }) => <Cards points={points} by={SPANS[span].by} />}</Loaded>;
}
