import { Anchor, Badge, Box, Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useId, useState } from "react";
import type { Output } from "../../api/route.ts";
import type { readSettings, readSettingsSources } from "../../api/routes/settings.ts";
import { texts } from "../language.ts";
import { DANGER, SMALL } from "../ui/actions.tsx";
import { withCode } from "../ui/code-spans.tsx";
import { words } from "../words.ts";
import { Input } from "./inputs.tsx";
import { wordsFor } from "./labels.ts";
import {
  isTree,
  type Path,
  type Schema,
  type Setting,
  settingsIn,
  startsWith,
  type Tree,
  valueAt,
} from "./schema.ts";

export interface Form extends Output<typeof readSettings>, Output<typeof readSettingsSources> {
  /** The edits, as the merge patch that would save them. */
  patch: Tree | undefined;
  edit(path: Path, value: unknown): void;
}

const t = texts({
  default: ["Default", "默认值"],
  file: ["nahida.yaml", "nahida.yaml"],
  environment: ["Variable", "环境变量"],
  saved: ["Saved here", "已在此保存"],
  overrides: [(what: string) => `overrides ${what}`, (what: string) => `覆盖了 ${what}`],
  edited: ["Not saved yet", "尚未保存"],
  reset: ["Reset", "重置"],
  undo: ["Undo", "撤销"],
  remove: ["Remove", "移除"],
  entry: [(what: string) => `Name of a new entry in ${what}`, (what: string) => `${what}中新条目的名称`],
  entryName: ["Name of a new entry", "新条目的名称"],
});

const COLORS = { file: "cyan", environment: "indigo", saved: "leaf" };

function Source({ path, form }: { path: Path; form: Form }): ReactNode {
  const source = form.sources.find((one) => startsWith(one.path, path));
  const isEdited = valueAt(form.patch, path) !== undefined;
  const beaten =
    source?.overrides.map((layer) => (layer === "environment" && source.variable) || t[layer]) ?? [];
  if (isEdited) {
    return (
      <>
        <Badge size="sm" color="orange">
          {t.edited}
        </Badge>
        <Anchor component="button" type="button" size="xs" onClick={() => form.edit(path, undefined)}>
          {t.undo}
        </Anchor>
      </>
    );
  }
  if (!source)
    return (
      <Text size="xs" c="dimmed">
        {t.default}
      </Text>
    );
  return (
    <>
      <Badge size="sm" color={COLORS[source.from]}>
        {(source.from === "environment" && source.variable) || t[source.from]}
      </Badge>
      {beaten.length > 0 && (
        <Text size="xs" c="dimmed">
          {t.overrides(beaten.join(", "))}
        </Text>
      )}
      {source.from === "saved" && (
        <Anchor component="button" type="button" size="xs" onClick={() => form.edit(path, null)}>
          {t.reset}
        </Anchor>
      )}
    </>
  );
}

function Description({ id, children }: { id?: string; children: string }): ReactNode {
  return (
    <Text id={id} size="xs" c="dimmed">
      {withCode(children)}
    </Text>
  );
}

/** A setting whose keys the owner names, such as `providers`. */
function Entries({ setting, entry, form }: { setting: Setting; entry: Schema; form: Form }): ReactNode {
  const { path } = setting;
  const [typed, setTyped] = useState("");
  const [added, setAdded] = useState<string[]>([]);
  const { label, description } = wordsFor(setting);
  const known = [form.settings, form.patch]
    .map((tree) => valueAt(tree, path))
    .filter(isTree)
    .flatMap(Object.keys);
  const names = [...new Set([...known, ...added])].filter(
    (name) => !entry.properties || valueAt(form.patch, [...path, name]) !== null,
  );
  function add(): void {
    const name = typed.trim();
    setTyped("");
    if (!name || names.includes(name)) return;
    setAdded([...added, name]);
    // An entry may be complete with its name alone, as a model is.
    if (entry.properties) form.edit([...path, name], {});
  }
  function remove(name: string): void {
    setAdded(added.filter((one) => one !== name));
    form.edit([...path, name], valueAt(form.saved, [...path, name]) === undefined ? undefined : null);
  }
  return (
    <Stack className="row stacked" gap="xs">
      <div>
        <Text size="sm" fw={550}>
          {label}
        </Text>
        <Description>{description}</Description>
      </div>
      {names.map((name) => {
        const at = [...path, name];
        // What nahida.yaml or a variable made cannot be taken away from here.
        const isOurs = valueAt(form.saved, at) !== undefined || valueAt(form.settings, at) === undefined;
        if (!entry.properties)
          return (
            <div key={name} className="entry">
              <Field setting={{ path: at, schema: entry }} label={name} form={form} />
            </div>
          );
        return (
          <details key={name} className="entry" open={added.includes(name) || undefined}>
            <summary>{name}</summary>
            {settingsIn(entry, at).map((inner) => (
              <Field key={inner.path.join(".")} setting={inner} within={at} form={form} />
            ))}
            {isOurs && (
              <Button {...DANGER} m="xs" onClick={() => remove(name)}>
                {t.remove} {name}
              </Button>
            )}
          </details>
        );
      })}
      <Group gap="xs">
        <TextInput
          size="xs"
          aria-label={t.entry(label)}
          placeholder={t.entryName}
          value={typed}
          onChange={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
        <Button {...SMALL} onClick={add}>
          {words.add}
        </Button>
      </Group>
    </Stack>
  );
}

export function Field({
  setting,
  form,
  label,
  within,
}: {
  setting: Setting;
  form: Form;
  label?: string;
  within?: Path;
}): ReactNode {
  const id = useId();
  const { path, schema } = setting;
  const entry = schema.additionalProperties;
  if (typeof entry === "object") return <Entries setting={setting} entry={entry} form={form} />;
  const named = wordsFor(setting, within);
  const current = valueAt(form.settings, path);
  function change(value: unknown): void {
    const isSame = JSON.stringify(value ?? undefined) === JSON.stringify(current);
    form.edit(path, isSame ? undefined : value);
  }
  return (
    <div className="row" data-setting={path.join(".")}>
      <Box className="row-main">
        <Text component="label" htmlFor={id} title={path.join(".")} size="sm" fw={550}>
          {label ?? named.label}
        </Text>
        <Description id={`${id}-why`}>{named.description}</Description>
      </Box>
      <Stack gap={4} flex="1 1 220px" maw={{ sm: 320 }} miw={0}>
        <Input
          schema={schema}
          labelled={{ id, "aria-describedby": `${id}-why` }}
          current={current}
          edited={valueAt(form.patch, path)}
          onChange={change}
        />
        <Group gap="2px 8px" mih={18}>
          <Source path={path} form={form} />
        </Group>
      </Stack>
    </div>
  );
}
