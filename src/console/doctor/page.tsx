import { Button, Group, Text, ThemeIcon } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconX } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { runDoctor } from "../../api/routes/doctor.ts";
import { api } from "../api.ts";
import { dateTime } from "../format.ts";
import { language, texts } from "../language.ts";
import { ActionButton } from "../ui/actions.tsx";
import { withCode } from "../ui/code-spans.tsx";
import { Page, Panel } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { pageNames } from "../words.ts";
import { AREAS, inChinese } from "./chinese.ts";

const t = texts({
  lead: [
    "Checks the bot and all that it depends on, with one small call to each model.",
    "检查机器人及其依赖的一切，并对每个模型发起一次很小的调用。",
  ],
  again: ["Check again", "重新检查"],
  report: ["Save a redacted report", "导出脱敏报告"],
  checking: ["Checking. This can take 20 seconds.", "正在检查，最长约需 20 秒。"],
  well: ["All is well", "一切正常"],
  ill: [(count: number) => `To look at: ${count}`, (count: number) => `${count} 项需要处理`],
  ok: ["Fine", "正常"],
  warning: ["Warning", "警告"],
  error: ["Error", "错误"],
});

const MARKS = {
  ok: { color: "leaf", Mark: IconCheck },
  warning: { color: "orange", Mark: IconAlertTriangle },
  error: { color: "red", Mark: IconX },
};

async function saveReport(): Promise<void> {
  const report = await api.call(runDoctor, { report: true });
  const href = `data:application/json,${encodeURIComponent(JSON.stringify(report, null, 2))}`;
  Object.assign(document.createElement("a"), { href, download: "nahida-report.json" }).click();
}

export default function Doctor(): ReactNode {
  // It calls the models, so nothing but a visit or the button runs it.
  const check = useQuery({
    queryKey: [runDoctor.path],
    queryFn: () => api.call(runDoctor),
    staleTime: "static",
    gcTime: 0,
  });
  const count = check.data?.findings.filter(({ level }) => level !== "ok").length;
  return (
    <Page
      title={pageNames.doctor}
      lead={t.lead}
      actions={
        <>
          <ActionButton size="sm" run={saveReport}>
            {t.report}
          </ActionButton>
          <Button loading={check.isFetching} onClick={() => check.refetch()}>
            {t.again}
          </Button>
        </>
      }
    >
      <Panel
        title={check.isFetching ? t.checking : check.data && (count ? t.ill(count) : t.well)}
        lead={check.data && dateTime(check.data.at)}
      >
        <Loaded query={check}>
          {({ findings }) =>
            findings.map(({ area, code, level, message, fix }) => {
              const { color, Mark } = MARKS[level];
              const gist = language === "zh" ? inChinese({ code, level }) : undefined;
              const detail = gist ? [message, fix].join(" ") : fix;
              return (
                <Group key={`${area} ${code} ${message}`} className="row" align="flex-start" gap="sm">
                  <ThemeIcon
                    color={color}
                    variant="light"
                    radius="xl"
                    size={22}
                    role="img"
                    aria-label={t[level]}
                  >
                    <Mark size={14} />
                  </ThemeIcon>
                  <div className="row-main">
                    <Text size="sm" fw={fix ? 550 : 400}>
                      <Text span inherit c="dimmed" tt="capitalize">
                        {(language === "zh" && AREAS[area]) || area}:{" "}
                      </Text>
                      {gist ?? withCode(message)}
                    </Text>
                    {detail && (
                      <Text size="sm" c="dimmed">
                        {withCode(detail)}
                      </Text>
                    )}
                  </div>
                </Group>
              );
            })
          }
        </Loaded>
      </Panel>
    </Page>
  );
}
