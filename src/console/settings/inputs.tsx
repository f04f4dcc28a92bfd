import {
  JsonInput,
  MultiSelect,
  NumberInput,
  PasswordInput,
  Select,
  Switch,
  TagsInput,
  TextInput,
} from "@mantine/core";
import { type ReactNode, useState } from "react";
import { texts } from "../language.ts";
import type { Schema } from "./schema.ts";

const t = texts({
  unset: ["Not set", "未设置"],
  secret: ["Set. Type to replace it", "已设置，输入以替换"],
  list: ["Type, then press Enter", "输入后按回车"],
  yes: ["Yes", "是"],
  no: ["No", "否"],
  notJson: ["This is not valid JSON, so it will not be saved.", "不是有效的 JSON，不会被保存。"],
});

interface Props {
  schema: Schema;
  labelled: { id: string; "aria-describedby": string };
  /** What is in force. */
  current: unknown;
  /** Undefined while it is unchanged, and null if what was saved is to be removed. */
  edited: unknown;
  onChange(value: unknown): void;
}

function Json({
  labelled,
  value,
  onChange,
}: Pick<Props, "labelled" | "onChange"> & { value: unknown }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [isValid, setValid] = useState(true);
  function change(text: string): void {
    setTyped(text);
    try {
      onChange(JSON.parse(text || "null"));
      setValid(true);
    } catch {
      setValid(false);
    }
  }
  const shown = typed ?? JSON.stringify(value, null, 2) ?? "";
  return (
    <JsonInput
      {...labelled}
      autosize
      error={!isValid && t.notJson}
      value={shown}
      onChange={change}
      onBlur={() => isValid && setTyped(undefined)}
    />
  );
}

export function Input({ schema, labelled, current, edited, onChange }: Props): ReactNode {
  const value = (edited === undefined ? current : edited) ?? undefined;
  const text = value === undefined ? "" : String(value);
  const list = Array.isArray(value) ? value.map(String) : [];
  const common = {
    ...labelled,
    placeholder: schema.default === undefined ? t.unset : String(schema.default),
  };

  if (schema.writeOnly) {
    return (
      <PasswordInput
        {...labelled}
        autoComplete="new-password"
        placeholder={current === undefined ? t.unset : t.secret}
        value={typeof edited === "string" ? edited : ""}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      />
    );
  }
  if (schema.type === "boolean" && schema.default !== undefined) {
    return (
      <Switch
        {...labelled}
        checked={Boolean(value ?? schema.default)}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
    );
  }
  if (schema.type === "boolean") {
    const data = [
      { value: "true", label: t.yes },
      { value: "false", label: t.no },
    ];
    return (
      <Select {...common} data={data} value={text || null} onChange={(next) => onChange(next === "true")} />
    );
  }
  if (schema.type === "string" && schema.enum) {
    return <Select {...common} data={schema.enum.map(String)} value={text || null} onChange={onChange} />;
  }
  if (schema.type === "string") {
    return (
      <TextInput
        {...common}
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => onChange(event.currentTarget.value || null)}
      />
    );
  }
  if (schema.type === "integer" || schema.type === "number") {
    return (
      <NumberInput
        {...common}
        hideControls
        thousandSeparator=","
        allowDecimal={schema.type === "number"}
        value={typeof value === "number" ? value : text}
        onChange={(next) => onChange(next === "" ? null : next)}
      />
    );
  }
  if (schema.items?.type === "string" && schema.items.enum) {
    return (
      <MultiSelect {...labelled} data={schema.items.enum.map(String)} value={list} onChange={onChange} />
    );
  }
  if (schema.items?.type === "string" && !schema.items.writeOnly) {
    return (
      <TagsInput
        {...labelled}
        placeholder={t.list}
        splitChars={[",", "，"]}
        value={list}
        onChange={onChange}
      />
    );
  }
  return <Json labelled={labelled} value={value} onChange={onChange} />;
}
