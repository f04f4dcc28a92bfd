import { Badge, Code, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { discardSettings, listSettingsHistory, rollBackSettings } from "../../api/routes/settings.ts";
import { api, useList } from "../api.ts";
import { dateTime } from "../format.ts";
import { texts } from "../language.ts";
import { DANGER, DialogButton, SMALL } from "../ui/actions.tsx";
import { Panel, Row } from "../ui/layout.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { words } from "../words.ts";

const t = texts({
  lead: [
    "Each save is a version. A rollback is saved as a new one, so it can be undone too.",
    "每次保存都是一个版本。回滚也会存为新版本，因此同样可以撤销。",
  ],
  none: ["Nothing has been saved yet", "还没有保存过设置"],
  version: [(version: number) => `Version ${version}`, (version: number) => `版本 ${version}`],
  inForce: ["In force", "当前"],
  unreadable: ["It was encrypted with another key.", "它是用另一个密钥加密的。"],
  unset: ["not saved", "未保存"],
  rollBack: ["Roll back", "回滚"],
  rollBackWhy: [
    (version: number) => `The saved settings return to what they were in version ${version}.`,
    (version: number) => `已保存的设置将恢复为版本 ${version} 时的状态。`,
  ],
  rolledBack: ["Rolled back", "已回滚"],
  discard: ["Discard all saved settings", "放弃全部已保存的设置"],
  discardWhy: [
    "Only nahida.yaml and the variables will count. Keys and tokens that were saved here stop being used.",
    "之后只有 nahida.yaml 和环境变量生效，在这里保存的密钥和令牌将不再使用。",
  ],
});

function Value({ value }: { value: unknown }): ReactNode {
  return value === undefined ? (
    <Text span inherit c="dimmed">
      {t.unset}
    </Text>
  ) : (
    <Code>{JSON.stringify(value)}</Code>
  );
}

export function History(): ReactNode {
  const versions = useList(listSettingsHistory, { limit: 20 });
  const discard = (
    <DialogButton label={t.discard} look={DANGER} done={t.rolledBack} run={() => api.call(discardSettings)}>
      <Text size="sm">{t.discardWhy}</Text>
    </DialogButton>
  );
  return (
    <Panel title={words.history} lead={t.lead} actions={versions.data?.length !== 0 && discard}>
      <Listed list={versions} empty={<Empty icon={IconHistory} title={t.none} />}>
        {({ version, savedAt, changes }) => {
          const isNewest = version === versions.data?.[0]?.version;
          return (
            <Row
              key={version}
              title={t.version(version)}
              badges={isNewest && <Badge>{t.inForce}</Badge>}
              facts={[dateTime(savedAt), !changes && t.unreadable]}
              actions={
                !isNewest &&
                changes && (
                  <DialogButton
                    label={t.rollBack}
                    look={SMALL}
                    done={t.rolledBack}
                    run={() => api.call(rollBackSettings, { version })}
                  >
                    <Text size="sm">{t.rollBackWhy(version)}</Text>
                  </DialogButton>
                )
              }
            >
              {changes?.map(({ path, from, to }) => (
                <Text key={path.join(".")} size="xs" lh={1.8}>
                  {path.join(".")}: <Value value={from} /> → <Value value={to} />
                </Text>
              ))}
            </Row>
          );
        }}
      </Listed>
    </Panel>
  );
}
