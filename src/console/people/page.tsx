import { Badge, Radio, Stack, Text, TextInput } from "@mantine/core";
import { IconUsers } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { erasePerson, listPeople, setRole } from "../../api/routes/people.ts";
import { api, useList } from "../api.ts";
import { texts } from "../language.ts";
import { DANGER, DialogButton, type Fields, SMALL } from "../ui/actions.tsx";
import { Page, Panel, Row, When } from "../ui/layout.tsx";
import { optionsOf, SearchBox } from "../ui/pickers.tsx";
import { Empty, Listed, NO_MATCH } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { Groups } from "./groups.tsx";
import { Requests } from "./requests.tsx";

const t = texts({
  lead: ["Who the bot serves, and what each may do.", "机器人为谁服务，各自能做什么。"],
  roles: ["Roles", "角色"],
  role: ["Role", "角色"],
  change: ["Change role", "更改角色"],
  add: ["Add a person", "添加成员"],
  identity: ["Identity", "身份"],
  identityWhy: ["They can send /whoami to see theirs.", "对方发送 /whoami 即可查看。"],
  none: ["Nobody has a role yet", "还没有人拥有角色"],
  inSettings: ["listed in the settings", "在设置中指定"],
  outranked: [
    "The settings give them a role too, and only a change there takes that away.",
    "设置中也为其指定了角色，只有修改设置才能取消。",
  ],
  erase: ["Erase", "清除"],
  eraseWhy: [
    (who: string) =>
      `This erases the chats, files, facts and jobs of ${who}, on every account that they have linked. It cannot be undone.`,
    (who: string) => `这会清除 ${who} 及其关联账号的全部聊天、文件、记忆和定时任务，且无法撤销。`,
  ],
});

const roles = texts({
  owner: ["Owner", "主人"],
  member: ["Member", "成员"],
  guest: ["Guest", "访客"],
  banned: ["Banned", "已封禁"],
  none: ["No role", "无角色"],
});

const rights = texts({
  owner: ["Everything, with settings, nodes and approvals", "全部权限，包括设置、节点和审批"],
  member: [
    "Also code, sub-agents, jobs and the choice of model",
    "还可使用代码、子智能体、定时任务并选择模型",
  ],
  guest: ["Chat, the web, their own files and reminders", "聊天、联网、自己的文件和提醒"],
  banned: ["Ignored everywhere", "在任何地方都不予理会"],
  none: ["A stranger again", "恢复为陌生人"],
});

const COLORS = { owner: "leaf", member: "cyan", guest: "gray", banned: "red" };

function RoleField({ initial }: { initial: string }): ReactNode {
  return (
    <Radio.Group name="role" label={t.role} defaultValue={initial}>
      <Stack gap="xs" mt="xs">
        {optionsOf(roles).map(({ value, label }) => (
          <Radio key={value} value={value} label={label} description={rights[value]} />
        ))}
      </Stack>
    </Radio.Group>
  );
}

function giveRole(identity: string, field: Fields): Promise<unknown> {
  const role = field("role") === "none" ? null : setRole.input.shape.role.parse(field("role"));
  return api.call(setRole, { identity, role });
}

function Roles(): ReactNode {
  const [search, setSearch] = useState<string>();
  return (
    <Panel title={t.roles} actions={<SearchBox onSearch={setSearch} />}>
      <Listed
        list={useList(listPeople, { search })}
        empty={search ? NO_MATCH : <Empty icon={IconUsers} title={t.none} />}
      >
        {({ identity, name, role, inSettings, addedAt }) => (
          <Row
            key={identity}
            title={name || identity}
            badges={<Badge color={COLORS[role]}>{roles[role]}</Badge>}
            facts={[name && identity, inSettings && t.inSettings, addedAt && <When key="at" at={addedAt} />]}
            actions={
              <>
                <DialogButton
                  label={t.change}
                  title={name || identity}
                  confirm={words.save}
                  look={SMALL}
                  run={(field) => giveRole(identity, field)}
                >
                  <RoleField initial={role} />
                  {inSettings && (
                    <Text size="sm" c="dimmed">
                      {t.outranked}
                    </Text>
                  )}
                </DialogButton>
                <DialogButton label={t.erase} look={DANGER} run={() => api.call(erasePerson, { identity })}>
                  <Text size="sm">{t.eraseWhy(identity)}</Text>
                </DialogButton>
              </>
            }
          />
        )}
      </Listed>
    </Panel>
  );
}

export default function People(): ReactNode {
  const add = (
    <DialogButton label={t.add} confirm={words.add} run={(field) => giveRole(field("identity"), field)}>
      <TextInput
        name="identity"
        label={t.identity}
        description={t.identityWhy}
        placeholder="telegram:12345"
        required
        data-autofocus
      />
      <RoleField initial="guest" />
    </DialogButton>
  );
  return (
    <Page title={pageNames.people} lead={t.lead} actions={add}>
      <Requests />
      <Roles />
      <Groups />
    </Page>
  );
}
