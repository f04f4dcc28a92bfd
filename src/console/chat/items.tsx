import { Button, Group, Image, Stack, Text } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { memo, type ReactNode, useState } from "react";
import { type ChatFile, type ChatItem, downloadChatFile, sendChatCommand } from "../../api/routes/chat.ts";
import { api } from "../api.ts";
import { bytes } from "../format.ts";
import { texts } from "../language.ts";
import { ActionButton, SMALL } from "../ui/actions.tsx";
import { Fold } from "../ui/layout.tsx";
import { Markdown } from "../ui/markdown.tsx";

export type Result = Extract<ChatItem, { type: "result" }>;

const t = texts({ failed: ["failed", "失败"] });

function Attachment({
  chat,
  file: { id, name, isImage, bytes: size },
}: {
  chat: string;
  file: ChatFile;
}): ReactNode {
  const [isBroken, setBroken] = useState(false);
  const href = api.href(downloadChatFile, { chat, id });
  if (isImage && !isBroken) {
    return (
      <a href={href} download={name}>
        <Image
          src={href}
          alt={name}
          radius="md"
          w="auto"
          maw="100%"
          mah={280}
          fit="contain"
          onError={() => setBroken(true)}
        />
      </a>
    );
  }
  return (
    <Button
      {...SMALL}
      component="a"
      href={href}
      download={name}
      maw="100%"
      leftSection={<IconPaperclip size={14} />}
    >
      {name} · {bytes(size)}
    </Button>
  );
}

function Choices({
  chat,
  buttons,
}: {
  chat: string;
  buttons: { label: string; command: string }[];
}): ReactNode {
  const [pressed, setPressed] = useState<string>();
  return (
    <Group gap="xs">
      {buttons.map(({ label, command }) => (
        <ActionButton
          key={command}
          variant={pressed === command ? "filled" : "default"}
          run={() => api.call(sendChatCommand, { chat, line: command }).then(() => setPressed(command))}
        >
          {label}
        </ActionButton>
      ))}
    </Group>
  );
}

/** `result` is that of a tool call, once it has one. */
export const Item = memo(function Item({
  chat,
  item,
  result,
}: {
  chat: string;
  item: ChatItem;
  result?: Result;
}): ReactNode {
  switch (item.type) {
    case "user":
      return (
        <Stack gap={6} align="flex-end" mt="xs">
          {item.files.map((file) => (
            <Attachment key={file.id} chat={chat} file={file} />
          ))}
          {item.text && <div className="bubble">{item.text}</div>}
        </Stack>
      );
    case "reply":
      return (
        <Stack gap="xs">
          <Markdown>{item.markdown}</Markdown>
          {item.buttons && <Choices chat={chat} buttons={item.buttons.flat()} />}
        </Stack>
      );
    case "file":
      return (
        <Stack gap={6} align="flex-start">
          <Attachment chat={chat} file={item.file} />
          {item.caption && (
            <Text size="sm" className="plain">
              {item.caption}
            </Text>
          )}
        </Stack>
      );
    case "tool": {
      const failed = result?.isError && (
        <Text span inherit c="red">
          {t.failed}
        </Text>
      );
      return (
        <Fold
          summary={
            <>
              <b>{item.name}</b> {failed} {item.arguments.slice(0, 200)}
            </>
          }
        >
          {result ? `${item.arguments}\n\n${result.text}` : item.arguments}
        </Fold>
      );
    }
    case "result":
      return null;
  }
});
