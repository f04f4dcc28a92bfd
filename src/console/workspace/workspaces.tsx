import { Badge, Select, Text, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { Item } from "../../api/route.ts";
import {
  createWorkspace,
  deleteWorkspace,
  type listWorkspaces,
  makeDefaultWorkspace,
  restoreWorkspace,
} from "../../api/routes/workspaces.ts";
import { api, type List } from "../api.ts";
import { fromNow } from "../format.ts";
import { texts } from "../language.ts";
import { ActionButton, DANGER, DialogButton } from "../ui/actions.tsx";
import { Panel, Row, When } from "../ui/layout.tsx";
import { optionsOf } from "../ui/pickers.tsx";
import { Listed } from "../ui/states.tsx";
import { words } from "../words.ts";

type Workspace = Item<typeof listWorkspaces>;

const t = texts({
  title: ["Workspaces", "工作区"],
  lead: [
    "Each has its own instructions and files. A chat changes over with /workspace.",
    "每个工作区有自己的指令和文件。在聊天中用 /workspace 切换。",
  ],
  create: ["New workspace", "新建工作区"],
  description: ["Description", "描述"],
  template: ["Start from", "模板"],
  copy: [(name: string) => `A copy of ${name}`, (name: string) => `复制 ${name}`],
  isDefault: ["Default", "默认"],
  makeDefault: ["Make default", "设为默认"],
  deleted: [(when: string) => `Deleted, gone for good ${when}`, (when: string) => `已删除，${when}彻底清除`],
  deleteWhy: [
    (name: string) => `${name} can be restored for 30 days.`,
    (name: string) => `${name} 在 30 天内可以恢复。`,
  ],
});

const templates = texts({
  blank: ["The defaults", "空白"],
  team: ["A team's tasks and minutes", "团队任务与纪要"],
  research: ["Research", "调研"],
  tutor: ["A tutor", "辅导"],
  helpdesk: ["A help desk", "客服"],
});

function Actions({ name: workspace, isDefault, erasedAt }: Workspace): ReactNode {
  if (isDefault) return null;
  if (erasedAt)
    return <ActionButton run={() => api.call(restoreWorkspace, { workspace })}>{words.restore}</ActionButton>;
  return (
    <>
      <ActionButton run={() => api.call(makeDefaultWorkspace, { workspace })}>{t.makeDefault}</ActionButton>
      <DialogButton label={words.delete} look={DANGER} run={() => api.call(deleteWorkspace, { workspace })}>
        <Text size="sm">{t.deleteWhy(workspace)}</Text>
      </DialogButton>
    </>
  );
}

export function Workspaces({ list }: { list: List<Workspace> }): ReactNode {
  const copies = (list.data ?? [])
    .filter(({ erasedAt }) => !erasedAt)
    .map(({ name }) => ({ value: `copy:${name}`, label: t.copy(name) }));
  const create = (
    <DialogButton
      label={t.create}
      confirm={words.add}
      run={(field) =>
        api.call(createWorkspace, {
          name: field("name"),
          template: field("template"),
          description: field("description"),
        })
      }
    >
      <TextInput name="name" label={words.name} required data-autofocus />
      <Select
        name="template"
        label={t.template}
        defaultValue="blank"
        data={[...optionsOf(templates), ...copies]}
      />
      <TextInput name="description" label={t.description} />
    </DialogButton>
  );
  return (
    <Panel title={t.title} lead={t.lead} actions={create}>
      <Listed list={list} empty={null}>
        {(workspace) => (
          <Row
            key={workspace.name}
            title={workspace.name}
            badges={
              workspace.erasedAt ? (
                <Badge color="red">{t.deleted(fromNow(workspace.erasedAt))}</Badge>
              ) : (
                workspace.isDefault && <Badge>{t.isDefault}</Badge>
              )
            }
            facts={[
              workspace.description,
              workspace.madeBy,
              workspace.madeAt && <When key="at" at={workspace.madeAt} />,
            ]}
            actions={<Actions {...workspace} />}
          />
        )}
      </Listed>
    </Panel>
  );
}
