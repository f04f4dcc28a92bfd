import {
  Anchor,
  Box,
  Button,
  Group,
  Loader,
  Paper,
  PasswordInput,
  Stack,
  Text,
  ThemeIcon,
  UnstyledButton,
} from "@mantine/core";
import { IconBrandTelegram, IconCheck } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Output } from "../../api/route.ts";
import { readSettings, rollBackSettings } from "../../api/routes/settings.ts";
import { readStatus, setUp } from "../../api/routes/setup.ts";
import { api, useAction, useRead } from "../api.ts";
import { texts } from "../language.ts";
import { ActionButton, Copyable, fieldsOf } from "../ui/actions.tsx";
import { Page } from "../ui/layout.tsx";
import { notify } from "../ui/notices.tsx";
import { Failure, Loaded } from "../ui/states.tsx";
import { pageNames } from "../words.ts";
import { ModelStep } from "./model-step.tsx";

type Setup = Output<typeof setUp>;
type StepId = "model" | "channel" | "claim" | "hello";

const CLAIM_CHECK_MS = 2000;

const t = texts({
  welcome: ["Set up your bot", "设置你的机器人"],
  lead: ["Four steps, and no file to edit.", "只需四步，不用编辑任何文件。"],
  model: ["Choose a model", "选择模型"],
  channel: ["Connect Telegram", "连接 Telegram"],
  claim: ["Become its owner", "成为它的主人"],
  hello: ["Say hello", "打个招呼"],
  isDone: ["Done", "已完成"],
  token: ["Bot token", "机器人令牌"],
  tokenWhy: [
    "Send /newbot to @BotFather, and paste the token that it gives you.",
    "给 @BotFather 发送 /newbot，然后把它给你的令牌粘贴到这里。",
  ],
  connect: ["Connect", "连接"],
  connected: [(account: string) => `Connected as ${account}.`, (account: string) => `已连接 ${account}。`],
  qq: ["I use QQ", "我用 QQ"],
  noChannel: [
    "Connect a chat platform first. The chat in this console needs no owner.",
    "请先连接聊天平台。控制台里的对话不需要认领。",
  ],
  makeCode: ["Make a claim code", "生成认领码"],
  send: [
    "Send this to the bot in a private chat. It works once, for 24 hours.",
    "在私聊中把下面这句发给机器人。24 小时内有效，只能用一次。",
  ],
  open: ["Or claim it with one tap", "或者一键认领"],
  waiting: ["Waiting for your message", "正在等待你的消息"],
  claimed: ["The bot has an owner", "机器人已有主人"],
  helloWhy: [
    "Write to the bot on your chat platform, or right here. Anyone else who writes to it waits for your approval.",
    "在聊天平台上或直接在这里给机器人发消息吧。其他人给它发消息时，默认需要你批准。",
  ],
  chat: ["Chat here", "在这里对话"],
});

/** A bot on this machine has no address that a platform could call. `npm start` polls for it. */
const IS_LOCAL = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname);

function runSetup(settings?: Record<string, unknown>): Promise<Setup> {
  return api.call(setUp, { settings, url: location.origin, registerWebhooks: !IS_LOCAL });
}

/** A blank token keeps the one that is set. */
async function connectTelegram(botToken: string): Promise<Setup> {
  const { version } = await api.call(readSettings);
  const setup = await runSetup(botToken ? { plugins: { telegram: { botToken } } } : undefined);
  const { error, account } = setup.channels.find(({ id }) => id === "telegram") ?? {};
  // A token that Telegram does not accept must not replace one that works.
  if (error && botToken && !account) await api.call(rollBackSettings, { version });
  if (error) throw new Error(error);
  if (account) notify(t.connected(account));
  return setup;
}

function ChannelStep({ isSet, onDone }: { isSet: boolean; onDone(setup: Setup): void }): ReactNode {
  const connect = useAction((token: string) => connectTelegram(token).then(onDone), { inline: true });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        connect.mutate(fieldsOf(event.currentTarget)("token"));
      }}
    >
      <Stack gap="sm">
        <PasswordInput
          name="token"
          label={t.token}
          description={t.tokenWhy}
          placeholder="123456:ABC…"
          required={!isSet}
          autoComplete="new-password"
        />
        <Failure error={connect.error} />
        <Group>
          <Button type="submit" loading={connect.isPending}>
            {t.connect}
          </Button>
          <Anchor size="sm" href="https://t.me/BotFather" target="_blank" rel="noreferrer">
            @BotFather
          </Anchor>
          <Anchor size="sm" component={Link} href="/settings/plugin-milky">
            {t.qq}
          </Anchor>
        </Group>
      </Stack>
    </form>
  );
}

function ClaimStep({ setup, onSetup }: { setup: Setup | undefined; onSetup(setup: Setup): void }): ReactNode {
  // A new code voids the last, so none is made unasked.
  if (!setup?.claimCode)
    return (
      <ActionButton size="sm" variant="filled" run={() => runSetup().then(onSetup)}>
        {t.makeCode}
      </ActionButton>
    );
  const link = setup.channels.find(({ claimLink }) => claimLink)?.claimLink;
  return (
    <Stack gap="sm">
      {setup.channels.map(({ id, error }) => (
        <Failure key={id} error={error && `${id}: ${error}`} />
      ))}
      <Text size="sm">{t.send}</Text>
      <Copyable>{`/claim ${setup.claimCode}`}</Copyable>
      <Group>
        {link && (
          <Button
            component="a"
            href={link}
            target="_blank"
            rel="noreferrer"
            leftSection={<IconBrandTelegram size={16} />}
          >
            {t.open}
          </Button>
        )}
        <Group gap="xs" c="dimmed" fz="sm" role="status">
          <Loader size="xs" />
          {t.waiting}
        </Group>
      </Group>
    </Stack>
  );
}

function Steps({
  status,
  setup,
  onSetup,
}: {
  status: Output<typeof readStatus>;
  setup: Setup | undefined;
  onSetup(setup: Setup): void;
}): ReactNode {
  const [opened, open] = useState<StepId>();
  const platforms = status.channels.join(", ");
  const next = (): void => open(undefined);
  const hello = (
    <Stack gap="sm" align="flex-start">
      <Text size="sm">{t.helloWhy}</Text>
      <Button component={Link} href="/chat">
        {t.chat}
      </Button>
    </Stack>
  );
  const connected = (made: Setup): void => {
    onSetup(made);
    next();
  };
  const note = (text: string): ReactNode => <Text size="sm">{text}</Text>;
  /** `result` is what a finished step came to. */
  const steps: { id: StepId; result?: string | null | false; content: ReactNode }[] = [
    { id: "model", result: status.model, content: <ModelStep model={status.model} onDone={next} /> },
    {
      id: "channel",
      result: platforms,
      content: <ChannelStep isSet={platforms !== ""} onDone={connected} />,
    },
    {
      id: "claim",
      result: status.claimed && t.claimed,
      content: status.claimed ? null : platforms ? (
        <ClaimStep setup={setup} onSetup={onSetup} />
      ) : (
        note(t.noChannel)
      ),
    },
    { id: "hello", content: hello },
  ];
  const isOver = opened === "claim" && status.claimed;
  const current = (isOver ? undefined : opened) ?? steps.find(({ result }) => !result)?.id;
  return steps.map(({ id, result, content }, place) => (
    // A step that is being worked on stays open, even if what it saved makes it look finished.
    <Paper key={id} component="section" aria-label={t[id]} className="panel" onSubmitCapture={() => open(id)}>
      <UnstyledButton w="100%" p="md" bdrs="lg" aria-expanded={id === current} onClick={() => open(id)}>
        <Group gap="sm" wrap="nowrap">
          <ThemeIcon
            radius="xl"
            fz="sm"
            fw={600}
            variant={result ? "filled" : "light"}
            color={result || id === current ? "leaf" : "gray"}
          >
            {result ? <IconCheck size={16} aria-label={t.isDone} /> : place + 1}
          </ThemeIcon>
          <div>
            <Text fw={600}>{t[id]}</Text>
            <Text size="xs" c="dimmed">
              {result}
            </Text>
          </div>
        </Group>
      </UnstyledButton>
      {id === current && content && (
        <Box pl={{ base: "md", xs: 56 }} pr="md" pb="md">
          {content}
        </Box>
      )}
    </Paper>
  ));
}

export default function SetupPage(): ReactNode {
  const [setup, setSetup] = useState<Setup>();
  const status = useRead(readStatus, {}, { everyMs: Boolean(setup?.claimCode) && CLAIM_CHECK_MS });
  if (setup?.claimCode && status.data?.claimed) setSetup(undefined);
  return (
    <Box maw={640} mx="auto">
      <Page title={status.data?.claimed ? pageNames.setup : t.welcome} lead={t.lead}>
        <Loaded query={status}>{(data) => <Steps status={data} setup={setup} onSetup={setSetup} />}</Loaded>
      </Page>
    </Box>
  );
}
