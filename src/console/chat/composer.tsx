import { ActionIcon, FileButton, Group, Loader, Paper, Pill, Textarea } from "@mantine/core";
import { IconArrowUp, IconPaperclip, IconPlayerStopFilled } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import { type ChatFile, sendChatCommand, sendChatMessage, uploadChatFile } from "../../api/routes/chat.ts";
import { api } from "../api.ts";
import { locale, texts } from "../language.ts";
import { keepDrafts } from "../ui/drafts.ts";
import { notify } from "../ui/notices.tsx";
import { words } from "../words.ts";

const t = texts({
  message: ["Message", "消息"],
  hint: ["Write a message, or /help", "输入消息，或 /help"],
  attach: ["Attach files", "添加附件"],
  detach: [(name: string) => `Remove ${name}`, (name: string) => `移除 ${name}`],
  send: ["Send", "发送"],
});

const useDraft = keepDrafts<string>();
const useAttached = keepDrafts<ChatFile[]>();

/** `crypto.randomUUID` is missing from a page that was served over plain HTTP. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

export function Composer({ chat, busy, onSent }: { chat: string; busy: boolean; onSent(): void }): ReactNode {
  const [text = "", setText] = useDraft(chat);
  const [files = [], attach, attachedNow] = useAttached(chat);
  /** It stays while the message does, so one that is sent again after a lost answer is not said twice. */
  const key = useRef(newKey());
  const resetPicker = useRef<() => void>(null);

  function setFiles(next: (earlier: ChatFile[]) => ChatFile[]): void {
    const kept = next(attachedNow() ?? []);
    key.current = newKey();
    attach(kept.length > 0 ? kept : undefined);
  }
  function change(next: string): void {
    key.current = newKey();
    setText(next || undefined);
  }
  const upload = useMutation({
    async mutationFn(picked: File[]) {
      for (const file of picked) {
        const stored = await api.call(uploadChatFile, { chat, name: file.name }, { body: file });
        setFiles((earlier) => [...earlier, stored]);
      }
    },
    onError: (error) => notify(error),
    onSettled: () => resetPicker.current?.(),
  });
  const send = useMutation({
    mutationFn: (sent: ChatFile[]) =>
      api.call(sendChatMessage, {
        chat,
        key: key.current,
        text,
        files: sent.map(({ id }) => id),
        language: locale,
      }),
    onError: (error) => notify(error),
    onSuccess(_, sent) {
      change("");
      setFiles((all) => all.filter((file) => !sent.includes(file)));
      onSent();
    },
  });
  const canSend = (text.trim() !== "" || files.length > 0) && !upload.isPending && !send.isPending;

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also confirms a word in a Chinese input method. Safari says so only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    if (canSend) send.mutate(files);
  }

  return (
    <Paper className="panel composer" p="xs" shadow="xs">
      {files.length > 0 && (
        <Group gap={6} mb={6}>
          {files.map(({ id, name }) => (
            <Pill
              key={id}
              withRemoveButton
              removeButtonProps={{ "aria-label": t.detach(name), "aria-hidden": false, tabIndex: 0 }}
              onRemove={() => setFiles((all) => all.filter((file) => file.id !== id))}
            >
              {name}
            </Pill>
          ))}
        </Group>
      )}
      <Group gap={6} align="flex-end" wrap="nowrap">
        <FileButton multiple resetRef={resetPicker} onChange={(picked) => upload.mutate(picked)}>
          {(props) => (
            <ActionIcon {...props} variant="subtle" color="gray" size={36} aria-label={t.attach}>
              {upload.isPending ? <Loader size="xs" /> : <IconPaperclip size={18} />}
            </ActionIcon>
          )}
        </FileButton>
        <Textarea
          flex={1}
          variant="unstyled"
          autosize
          maxRows={8}
          aria-label={t.message}
          placeholder={t.hint}
          readOnly={send.isPending}
          value={text}
          onChange={(event) => change(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) =>
            clipboardData.files.length > 0 && upload.mutate([...clipboardData.files])
          }
        />
        {busy && (
          <ActionIcon
            size={36}
            variant="default"
            aria-label={words.stop}
            onClick={() => api.call(sendChatCommand, { chat, line: "stop" }).catch(notify)}
          >
            <IconPlayerStopFilled size={16} />
          </ActionIcon>
        )}
        <ActionIcon size={36} aria-label={t.send} disabled={!canSend} onClick={() => send.mutate(files)}>
          <IconArrowUp size={18} />
        </ActionIcon>
      </Group>
    </Paper>
  );
}
