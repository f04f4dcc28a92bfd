import { Anchor, Badge, Code, Group, Stack, Switch, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Item } from "../../api/route.ts";
import {
  installPlugin,
  listInstalledPlugins,
  removePlugin,
  rollBackPlugin,
} from "../../api/routes/installed-plugins.ts";
import { disablePlugin, enablePlugin, listPlugins } from "../../api/routes/plugins.ts";
import { readSettingsSchema } from "../../api/routes/settings.ts";
import { api, useAction, useList, useRead } from "../api.ts";
import { texts } from "../language.ts";
import { type Schema, schemaAt } from "../settings/schema.ts";
import { ActionButton, DANGER, DialogButton, SMALL } from "../ui/actions.tsx";
import { withCode } from "../ui/code-spans.tsx";
import { Page, Panel, Row } from "../ui/layout.tsx";
import { SearchBox } from "../ui/pickers.tsx";
import { Loaded, More, NO_MATCH } from "../ui/states.tsx";
import { pageNames } from "../words.ts";

type Installed = Item<typeof listInstalledPlugins>;

const t = texts({
  lead: [
    "What the bot can do, and what each part may reach. Add one with `nahida plugin add`.",
    "机器人的各项能力及其权限。可用 `nahida plugin add` 添加插件。",
  ],
  enabled: [(name: string) => `${name} is switched on`, (name: string) => `启用 ${name}`],
  builtIn: ["built in", "内置"],
  waiting: ["Waiting", "等待依赖"],
  error: ["Failed", "出错"],
  restart: ["Start again", "重新启动"],
  needs: [(ids: string) => `needs ${ids}`, (ids: string) => `依赖 ${ids}`],
  details: [(count: number) => `Permissions: ${count}`, (count: number) => `${count} 项权限`],
  permissions: ["It may use", "可使用"],
  registered: ["It adds", "它提供"],
  grants: ["It will newly be allowed to use", "将新获得以下权限"],
  nothing: ["Nothing", "无"],
  uploads: ["Waiting to be installed", "等待安装"],
  install: ["Install", "安装"],
  rollBack: [(version: string) => `Return to ${version}`, (version: string) => `回退到 ${version}`],
  remove: ["Remove", "移除"],
  removeWhy: [
    (id: string) => `This removes ${id}, with its settings and all that it has stored.`,
    (id: string) => `这会移除 ${id}，连同它的设置和存储的全部数据。`,
  ],
});

function Lines({ title, lines }: { title: string; lines: string[] }): ReactNode {
  return (
    <Group gap={6}>
      <Text size="xs" fw={600}>
        {title}
      </Text>
      {lines.map((line) => (
        <Code key={line}>{line}</Code>
      ))}
      {lines.length === 0 && (
        <Text size="xs" c="dimmed">
          {t.nothing}
        </Text>
      )}
    </Group>
  );
}

function Removal({ id }: { id: string }): ReactNode {
  return (
    <DialogButton label={t.remove} look={DANGER} run={() => api.call(removePlugin, { id })}>
      <Text size="sm">{t.removeWhy(id)}</Text>
    </DialogButton>
  );
}

function Upload({ id, current, uploaded }: Installed): ReactNode {
  if (!uploaded) return null;
  const grants = <Lines title={t.grants} lines={uploaded.ungranted} />;
  return (
    <Row
      title={uploaded.name}
      facts={[id, `v${uploaded.version}`, uploaded.description]}
      actions={
        <>
          <DialogButton
            label={t.install}
            title={uploaded.name}
            look={SMALL}
            run={() => api.call(installPlugin, { id, digest: uploaded.digest, grant: uploaded.ungranted })}
          >
            {grants}
          </DialogButton>
          {!current && <Removal id={id} />}
        </>
      }
    >
      {grants}
    </Row>
  );
}

function Plugin({
  plugin,
  installed,
  schema,
}: {
  plugin: Item<typeof listPlugins>;
  installed: Installed | undefined;
  schema: Schema;
}): ReactNode {
  const { id, name, state, dependencies, permissions } = plugin;
  const previous = installed?.previous;
  const toggle = useAction((on: boolean) => api.call(on ? enablePlugin : disablePlugin, { id }));
  return (
    <Row
      title={name}
      badges={
        (state === "waiting" || state === "error") && (
          <Badge color={state === "error" ? "red" : "orange"}>{t[state]}</Badge>
        )
      }
      facts={[
        id,
        plugin.builtIn ? t.builtIn : `v${plugin.version}`,
        dependencies.length > 0 && t.needs(dependencies.join(", ")),
        plugin.description,
        schemaAt(schema, ["plugins", id]) && (
          <Anchor key="settings" inherit component={Link} href={`/settings/plugin-${id}`}>
            {pageNames.settings}
          </Anchor>
        ),
      ]}
      actions={
        <>
          {state === "error" && (
            <ActionButton run={() => api.call(enablePlugin, { id })}>{t.restart}</ActionButton>
          )}
          {previous && (
            <DialogButton
              label={t.rollBack(previous.version)}
              look={SMALL}
              run={() => api.call(rollBackPlugin, { id, grant: previous.ungranted })}
            >
              <Lines title={t.grants} lines={previous.ungranted} />
            </DialogButton>
          )}
          {installed && <Removal id={id} />}
          <Switch
            aria-label={t.enabled(name)}
            checked={toggle.isPending ? toggle.variables : state !== "disabled"}
            onChange={(event) => toggle.mutate(event.currentTarget.checked)}
          />
        </>
      }
    >
      {plugin.reason && (
        <Text size="xs" c="red">
          {plugin.reason}
        </Text>
      )}
      <details>
        <Text component="summary" size="xs" c="dimmed" w="fit-content" style={{ cursor: "pointer" }}>
          {t.details(permissions.length)}
        </Text>
        <Stack gap={6} mt={6}>
          <Lines title={t.permissions} lines={permissions} />
          <Lines title={t.registered} lines={plugin.registered} />
        </Stack>
      </details>
    </Row>
  );
}

export default function Plugins(): ReactNode {
  const [search = "", setSearch] = useState<string>();
  const plugins = useList(listPlugins, { limit: 200 });
  const installed = useList(listInstalledPlugins, { limit: 200 }).data ?? [];
  const schema = useRead(readSettingsSchema, {}).data ?? {};
  return (
    <Page title={pageNames.plugins} lead={withCode(t.lead)} actions={<SearchBox onSearch={setSearch} />}>
      {installed.some(({ uploaded }) => uploaded) && (
        <Panel title={t.uploads}>
          {installed.map((one) => (
            <Upload key={one.id} {...one} />
          ))}
        </Panel>
      )}
      <Panel>
        <Loaded query={plugins}>
          {(all) => {
            const found = all.filter(({ id, name, registered }) =>
              [id, name, ...registered].join(" ").toLowerCase().includes(search.toLowerCase()),
            );
            if (found.length === 0) return NO_MATCH;
            return found.map((plugin) => (
              <Plugin
                key={plugin.id}
                plugin={plugin}
                installed={installed.find(({ id }) => id === plugin.id)}
                schema={schema}
              />
            ));
          }}
        </Loaded>
        <More list={plugins} />
      </Panel>
    </Page>
  );
}
