import { Box, Button, Group, NavLink, Paper, Select, Stack, Text } from "@mantine/core";
import { Fragment, type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import {
  changeSettings,
  readSettings,
  readSettingsSchema,
  readSettingsSources,
} from "../../api/routes/settings.ts";
import { api, useAction, useRead } from "../api.ts";
import { texts } from "../language.ts";
import { keepDrafts } from "../ui/drafts.ts";
import { Page, PageTabs, Panel } from "../ui/layout.tsx";
import { SearchBox } from "../ui/pickers.tsx";
import { Failure, Loaded, NO_MATCH } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { Field, type Form } from "./field.tsx";
import { History } from "./history.tsx";
import { titleOf, wordsFor } from "./labels.ts";
import { type Schema, type Setting, type Tree, withValue } from "./schema.ts";
import { type Section, sectionsOf } from "./sections.ts";

const t = texts({
  lead: [
    "What is saved here wins over a variable, which wins over nahida.yaml.",
    "这里保存的值优先于环境变量，环境变量优先于 nahida.yaml。",
  ],
  values: ["Values", "设置项"],
  section: ["Section", "分类"],
  search: ["Search all settings", "搜索全部设置"],
  unsaved: ["You have unsaved changes", "有未保存的修改"],
  discard: ["Discard", "放弃"],
});

const useDraft = keepDrafts<Tree>();

function Sections({ sections, current }: { sections: Section[]; current: string | undefined }): ReactNode {
  const [, navigate] = useLocation();
  return (
    <>
      <Select
        hiddenFrom="md"
        aria-label={t.section}
        data={sections.map(({ id, title }) => ({ value: id, label: title }))}
        value={current}
        onChange={(id) => navigate(`/settings/${id}`, { replace: true })}
      />
      <Box component="nav" visibleFrom="md" aria-label={t.section}>
        {sections.map(({ id, title, isPlugin }, place) => (
          <Fragment key={id}>
            {isPlugin && !sections[place - 1]?.isPlugin && (
              <Text size="xs" c="dimmed" fw={600} px="sm" pt="sm" pb={4}>
                {pageNames.plugins}
              </Text>
            )}
            <NavLink
              component={Link}
              href={`/settings/${id}`}
              py={5}
              label={title}
              aria-current={id === current ? "page" : undefined}
            />
          </Fragment>
        ))}
      </Box>
    </>
  );
}

function matches(setting: Setting, search: string): boolean {
  const { label, description } = wordsFor(setting);
  return `${setting.path.join(".")} ${label} ${description}`.toLowerCase().includes(search.toLowerCase());
}

function Values({
  schema,
  section,
  known,
}: {
  schema: Schema;
  section: string | undefined;
  known: Omit<Form, "patch" | "edit">;
}): ReactNode {
  const [patch, setPatch, patchNow] = useDraft("settings");
  const [search, setSearch] = useState<string>();
  const save = useAction((changes: Tree) => api.call(changeSettings, changes), {
    done: words.saved,
    inline: true,
  });
  function submit(sent: Tree): void {
    // What was typed while it was being saved stays, as an unsaved change.
    save.mutateAsync(sent).then(
      () => patchNow() === sent && discard(),
      () => undefined,
    );
  }
  const form: Form = { ...known, patch, edit: (path, value) => setPatch(withValue(patch, path, value)) };
  const sections = sectionsOf(schema);
  const current = sections.find(({ id }) => id === section) ?? sections[0];
  const shown = search
    ? sections.flatMap(({ settings }) => settings).filter((one) => matches(one, search))
    : (current?.settings ?? []);
  const groups = Map.groupBy(shown, ({ path }) => path.slice(0, -1).join("."));
  function discard(): void {
    setPatch(undefined);
    save.reset();
  }
  return (
    <Box className="split" style={{ "--side": "200px" }}>
      <Stack gap="xs">
        <Group>
          <SearchBox key={section} label={t.search} onSearch={setSearch} />
        </Group>
        {!search && <Sections sections={sections} current={current?.id} />}
      </Stack>
      <Stack
        component="form"
        onSubmit={(event) => {
          event.preventDefault();
          if (patch) submit(patch);
        }}
      >
        {shown.length === 0 && NO_MATCH}
        {[...groups].map(([group, settings]) => (
          <Panel key={group} title={group ? titleOf(group.split(".")) : search ? undefined : current?.title}>
            {settings.map((setting) => (
              <Field key={setting.path.join(".")} setting={setting} form={form} />
            ))}
          </Panel>
        ))}
        {patch && (
          <Paper className="panel" shadow="lg" p="sm" pos="sticky" bottom={12} style={{ zIndex: 10 }}>
            <Stack gap="xs">
              <Failure error={save.error} />
              <Group gap="xs">
                <Text size="sm" fw={550} flex={1}>
                  {t.unsaved}
                </Text>
                <Button variant="default" onClick={discard}>
                  {t.discard}
                </Button>
                <Button type="submit" loading={save.isPending}>
                  {words.save}
                </Button>
              </Group>
            </Stack>
          </Paper>
        )}
      </Stack>
    </Box>
  );
}

function Forms({ section }: { section: string | undefined }): ReactNode {
  const schema = useRead(readSettingsSchema, {});
  const settings = useRead(readSettings, {});
  const sources = useRead(readSettingsSources, {});
  const reads = [schema, settings, sources];
  const all = {
    data: schema.data &&
      settings.data &&
      sources.data && { schema: schema.data, known: { ...settings.data, ...sources.data } },
    error: reads.find(({ error }) => error)?.error ?? null,
    refetch: () => reads.map((read) => read.refetch()),
  };
  return <Loaded query={all}>{(data) => <Values {...data} section={section} />}</Loaded>;
}

export default function Settings({ parts: [section] }: { parts: string[] }): ReactNode {
  return (
    <Page title={pageNames.settings} lead={t.lead}>
      <PageTabs
        base="/settings"
        current={section}
        tabs={[
          { id: "general", label: t.values, content: <Forms section={section} /> },
          { id: "history", label: words.history, content: <History /> },
        ]}
      />
    </Page>
  );
}
