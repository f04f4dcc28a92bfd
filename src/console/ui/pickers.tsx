import { Select, type SelectProps, TextInput } from "@mantine/core";
import { useDebouncedCallback, useDebouncedValue } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { listSessions } from "../../api/routes/sessions.ts";
import { listSpaces } from "../../api/routes/workspaces.ts";
import { useRead } from "../api.ts";
import { texts } from "../language.ts";
import { words } from "../words.ts";

const TYPING_MS = 250;

const t = texts({
  space: ["Whose", "归属"],
  shared: ["Shared by all chats", "所有会话共享"],
  session: ["Session", "会话"],
});

export function optionsOf<Value extends string>(
  labels: Record<Value, string>,
): { value: Value; label: string }[] {
  // `Object.entries` forgets the type of the keys.
  return Object.entries<string>(labels).map(([value, label]) => ({ value: value as Value, label }));
}

/** Reports its text once typing pauses. Blank is undefined. */
export function SearchBox({
  label = words.search,
  onSearch,
}: {
  label?: string;
  onSearch(text: string | undefined): void;
}): ReactNode {
  const report = useDebouncedCallback((text: string) => onSearch(text.trim() || undefined), TYPING_MS);
  return (
    <TextInput
      type="search"
      flex="1 1 200px"
      maxLength={200}
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} />}
      onChange={(event) => report(event.currentTarget.value)}
    />
  );
}

interface PickerProps extends SelectProps {
  route: typeof listSpaces | typeof listSessions;
  /** Choices that the route does not list. */
  fixed?: Record<string, string>;
}

/** The list may be far longer than a page, so what is typed is searched for by the bot. */
function Picker({ route, fixed, onChange, ...select }: PickerProps): ReactNode {
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState<Record<string, string>>();
  const [search] = useDebouncedValue(typed, TYPING_MS);
  const found = useRead(route, { search: search || undefined });
  const named = (found.data?.items ?? []).map(({ id, name }) => [id, name ? `${name} (${id})` : id]);
  return (
    <Select
      {...select}
      searchable
      data={optionsOf({ ...fixed, ...Object.fromEntries(named), ...chosen })}
      error={found.error?.message}
      nothingFoundMessage={words.noMatch}
      onInput={(event) => setTyped(event.currentTarget.value.slice(0, 200))}
      onFocus={(event) => event.currentTarget.select()}
      onDropdownClose={() => setTyped("")}
      onChange={(value, option) => {
        if (option) setChosen({ [option.value]: option.label });
        onChange?.(value, option);
      }}
    />
  );
}

export function SpacePicker({
  value,
  onChange,
}: {
  value: string;
  onChange(value: string): void;
}): ReactNode {
  return (
    <Picker
      route={listSpaces}
      flex="1 1 200px"
      maw={{ xs: 300 }}
      aria-label={t.space}
      fixed={{ shared: t.shared }}
      value={value}
      onChange={(next) => next && onChange(next)}
    />
  );
}

export function SessionField(): ReactNode {
  return <Picker route={listSessions} name="session" label={t.session} required />;
}
