import { Select } from "@mantine/core";
import { IconUsersGroup } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Given } from "../../api/route.ts";
import { changeGroup, listGroups } from "../../api/routes/people.ts";
import { api, useAction, useList } from "../api.ts";
import { texts } from "../language.ts";
import { Panel, Row } from "../ui/layout.tsx";
import { optionsOf } from "../ui/pickers.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { words } from "../words.ts";

const t = texts({
  title: ["Groups", "群组"],
  none: ["No groups yet", "还没有群组"],
  noneWhy: ["Add the bot to a group and mention it there.", "把机器人拉进群，并在群里 @ 它。"],
  serves: ["Serves", "服务对象"],
  answers: ["Answers", "触发方式"],
});

const AS_SET: [string, string] = ["As in the settings", "跟随设置"];
const audiences = texts({
  unset: AS_SET,
  on: ["Everyone in it", "群内所有人"],
  off: ["People with a role", "仅有角色的人"],
});
const triggers = texts({
  unset: AS_SET,
  mention: ["Mentions", "被 @ 时"],
  command: ["Commands only", "仅命令"],
  always: ["Every message", "每条消息"],
});

export function Groups(): ReactNode {
  const change = useAction((given: Given<typeof changeGroup>) => api.call(changeGroup, given), {
    done: words.saved,
  });
  return (
    <Panel title={t.title}>
      <Listed
        list={useList(listGroups, {})}
        empty={
          <Empty icon={IconUsersGroup} title={t.none}>
            {t.noneWhy}
          </Empty>
        }
      >
        {({ id, enabled, trigger }) => (
          <Row
            key={id}
            title={id}
            actions={
              <>
                <Select
                  size="xs"
                  w={150}
                  label={t.serves}
                  data={optionsOf(audiences)}
                  value={enabled === null ? "unset" : enabled ? "on" : "off"}
                  onChange={(next) => change.mutate({ id, enabled: next === "unset" ? null : next === "on" })}
                />
                <Select
                  size="xs"
                  w={150}
                  label={t.answers}
                  data={optionsOf(triggers)}
                  value={trigger ?? "unset"}
                  onChange={(next) => change.mutate({ id, trigger: next === "unset" ? null : next })}
                />
              </>
            }
          />
        )}
      </Listed>
    </Panel>
  );
}
