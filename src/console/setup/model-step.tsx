import { Autocomplete, Button, Group, PasswordInput, Select, Stack, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Item } from "../../api/route.ts";
import { listProviders, testModel } from "../../api/routes/models.ts";
import { changeSettings } from "../../api/routes/settings.ts";
import { api, useAction, useList } from "../api.ts";
import { duration } from "../format.ts";
import { texts } from "../language.ts";
import { type Fields, fieldsOf } from "../ui/actions.tsx";
import { notify } from "../ui/notices.tsx";
import { Failure, Loaded } from "../ui/states.tsx";
import { words } from "../words.ts";

type Provider = Item<typeof listProviders>;

const t = texts({
  provider: ["Provider", "服务商"],
  key: ["API key", "API 密钥"],
  keyWhy: ["It is stored encrypted, and never shown again.", "密钥会加密保存，之后不再显示。"],
  kept: ["Leave blank to keep what is set", "留空则沿用现有设置"],
  address: ["API address", "API 地址"],
  test: ["Test and save", "测试并保存"],
  answered: [
    (model: string, time: string) => `${model} answered in ${time}.`,
    (model: string, time: string) => `${model} 已回复，用时 ${time}。`,
  ],
});

async function testAndSave({ id }: Provider, field: Fields): Promise<void> {
  const model = `${id}/${field("model")}`;
  const given = Object.entries({ apiKey: field("apiKey"), baseUrl: field("baseUrl") }).filter(
    ([, value]) => value,
  );
  const settings = { model, providers: { [id]: Object.fromEntries(given) } };
  const tested = await api.call(testModel, { model, settings });
  if (!tested.ok) throw new Error(tested.error);
  await api.call(changeSettings, settings);
  notify(t.answered(tested.model, duration(tested.ms)));
}

function ProviderForm({
  provider,
  model,
  onDone,
}: {
  provider: Provider;
  model: string | undefined;
  onDone(): void;
}): ReactNode {
  const { auth, baseUrl, models, isSetUp } = provider;
  const save = useAction((field: Fields) => testAndSave(provider, field).then(onDone), { inline: true });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(fieldsOf(event.currentTarget));
      }}
    >
      <Stack gap="sm">
        {auth !== "ai-binding" && (
          <>
            <PasswordInput
              name="apiKey"
              label={t.key}
              description={t.keyWhy}
              placeholder={isSetUp ? t.kept : undefined}
              required={auth === "key" && !isSetUp}
              autoComplete="new-password"
            />
            <TextInput
              name="baseUrl"
              type="url"
              label={t.address}
              placeholder={isSetUp ? t.kept : (baseUrl ?? "https://…/v1")}
              required={!baseUrl && !isSetUp}
            />
          </>
        )}
        <Autocomplete
          name="model"
          label={words.model}
          data={models}
          filter={({ options }) => options}
          defaultValue={model ?? models[0]}
          required
        />
        <Failure error={save.error} />
        <Group>
          <Button type="submit" loading={save.isPending}>
            {t.test}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function ModelStep({ model, onDone }: { model: string | null; onDone(): void }): ReactNode {
  const [, usedId, usedModel] = /^(.*?)\/(.*)$/.exec(model ?? "") ?? [];
  const [chosen, choose] = useState(usedId ?? null);
  return (
    <Loaded query={useList(listProviders, { limit: 200 })}>
      {(providers) => {
        const provider = providers.find(({ id }) => id === chosen) ?? providers[0];
        return (
          <Stack gap="sm">
            <Select
              label={t.provider}
              data={providers.map(({ id }) => id)}
              value={provider?.id}
              onChange={choose}
            />
            {provider && (
              <ProviderForm
                key={provider.id}
                provider={provider}
                model={provider.id === usedId ? usedModel : undefined}
                onDone={onDone}
              />
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}
