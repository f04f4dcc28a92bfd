import { Alert, Box, Button, Code, Group, SegmentedControl, Text, Textarea } from "@mantine/core";
import { getHotkeyHandler } from "@mantine/hooks";
import { IconFile, IconHistory } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { ApiFailure } from "../../api/client.ts";
import type { Item, Output } from "../../api/route.ts";
import {
  deleteFile,
  downloadFile,
  listFileHistory,
  readFile,
  restoreFile,
  writeFile,
} from "../../api/routes/files.ts";
import { api, queries, useAction, useList, useRead } from "../api.ts";
import { bytes, dateTime } from "../format.ts";
import { texts } from "../language.ts";
import { ActionButton, DANGER, DialogButton, SMALL } from "../ui/actions.tsx";
import { keepDrafts } from "../ui/drafts.ts";
import { Panel, Row } from "../ui/layout.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { optionsOf } from "../ui/pickers.tsx";
import { Empty, Listed, Loaded } from "../ui/states.tsx";
import { words } from "../words.ts";

interface At {
  workspace: string;
  space: string;
  path: string;
}

const t = texts({
  download: ["Download", "下载"],
  discard: ["Discard changes", "放弃修改"],
  noText: ["This file is too large to edit here, or is not text", "此文件过大或不是文本，无法在这里编辑"],
  gone: ["This file has been deleted. Its history has what it held.", "此文件已删除，可在历史中找回。"],
  deleteWhy: [
    (path: string) => `Delete ${path}? Its history stays.`,
    (path: string) => `删除 ${path}？它的历史会保留。`,
  ],
  noHistory: ["No earlier versions", "没有更早的版本"],
  replaced: [(when: string) => `Until ${when}`, (when: string) => `${when} 之前`],
  show: ["Show", "查看"],
  hide: ["Hide", "收起"],
  restored: ["Restored", "已恢复"],
  changed: [
    "The file has changed since you began. The preview shows what it holds now.",
    "你开始编辑后，文件已被修改。预览中是它现在的内容。",
  ],
  deleted: ["The file has been deleted since you began.", "你开始编辑后，文件已被删除。"],
  overwrite: ["Save mine anyway", "仍然保存我的版本"],
});

const views = texts({ edit: ["Edit", "编辑"], preview: ["Preview", "预览"], history: ["History", "历史"] });

interface Draft {
  content: string;
  /** The one that the edit began from. */
  version: string;
}

const useDraft = keepDrafts<Draft>();
/** What an edit is saved over, if its file was deleted meanwhile. */
const DELETED = { content: null, version: "" };

function Earlier({
  at,
  entry,
  version,
}: {
  at: At;
  entry: Item<typeof listFileHistory>;
  version: string | undefined;
}): ReactNode {
  const [isShown, show] = useState(false);
  const earlier = { ...at, earlier: entry.id };
  const read = useRead(readFile, earlier, { enabled: isShown });
  return (
    <Row
      title={t.replaced(dateTime(entry.replacedAt))}
      facts={[bytes(entry.bytes)]}
      actions={
        <>
          <Button {...SMALL} onClick={() => show(!isShown)}>
            {isShown ? t.hide : t.show}
          </Button>
          <ActionButton done={t.restored} run={() => api.call(restoreFile, { ...earlier, version })}>
            {words.restore}
          </ActionButton>
        </>
      }
    >
      {isShown && <Loaded query={read}>{({ content }) => <Code block>{content ?? t.noText}</Code>}</Loaded>}
    </Row>
  );
}

function History({ at, version }: { at: At; version: string | undefined }): ReactNode {
  return (
    <Listed list={useList(listFileHistory, at)} empty={<Empty icon={IconHistory} title={t.noHistory} />}>
      {(entry) => <Earlier key={entry.id} at={at} entry={entry} version={version} />}
    </Listed>
  );
}

function Contents({
  at,
  file,
  isPreview,
  draft,
  setDraft,
}: {
  at: At;
  file: Pick<Output<typeof readFile>, "content" | "version">;
  isPreview: boolean;
  draft: Draft | undefined;
  setDraft(draft: Draft | undefined): void;
}): ReactNode {
  const save = useAction(
    async (edit: Draft) => {
      await api
        .call(writeFile, { ...at, ...edit })
        .finally(() => queries.invalidateQueries({ queryKey: [readFile.path] }));
      setDraft(undefined);
    },
    { done: words.saved },
  );
  const isStale = draft !== undefined && draft.version !== file.version && !save.isPending;
  const shown = (isPreview && isStale ? file : (draft ?? file)).content;
  const keep = (): void => draft && save.mutate(draft);
  return (
    <>
      {isStale && (
        <Alert color="orange" radius={0}>
          <Text size="sm" mb="xs">
            {file === DELETED ? t.deleted : t.changed}
          </Text>
          <Button {...SMALL} onClick={() => save.mutate({ ...draft, version: file.version })}>
            {t.overwrite}
          </Button>
        </Alert>
      )}
      {shown === null ? (
        <Empty icon={IconFile} title={t.noText} />
      ) : isPreview ? (
        <Box p="md" mih={200}>
          {/\.md$/i.test(at.path) ? (
            <Markdown>{shown}</Markdown>
          ) : (
            <Code block mah="none">
              {shown}
            </Code>
          )}
        </Box>
      ) : (
        <Textarea
          aria-label={at.path}
          p="xs"
          spellCheck={false}
          readOnly={save.isPending}
          styles={{
            input: {
              fontFamily: "var(--mantine-font-family-monospace)",
              height: "max(280px, 100dvh - 400px)",
            },
          }}
          value={shown}
          onChange={({ currentTarget: { value } }) =>
            setDraft(
              value === file.content
                ? undefined
                : { content: value, version: draft?.version ?? file.version },
            )
          }
          onKeyDown={getHotkeyHandler([["mod+S", keep]])}
        />
      )}
      <Group px="xs" pb="xs" gap="xs">
        <Button size="xs" disabled={!draft || isStale} loading={save.isPending} onClick={keep}>
          {words.save}
        </Button>
        {draft && (
          <Button {...SMALL} onClick={() => setDraft(undefined)}>
            {t.discard}
          </Button>
        )}
        <Button {...SMALL} ml="auto" component="a" href={api.href(downloadFile, at)} download>
          {t.download}
        </Button>
        {file.version && (
          <DialogButton
            label={words.delete}
            look={DANGER}
            run={() => api.call(deleteFile, { ...at, version: file.version })}
          >
            <Text size="sm">{t.deleteWhy(at.path)}</Text>
          </DialogButton>
        )}
      </Group>
    </>
  );
}

export function Editor({ at }: { at: At }): ReactNode {
  const [view, setView] = useState<keyof typeof views>("edit");
  const read = useRead(readFile, at);
  const [draft, setDraft] = useDraft(JSON.stringify(at));
  const isGone = read.error instanceof ApiFailure && read.error.status === 404;
  const file = isGone ? undefined : read.data;
  return (
    <Panel
      title={at.path}
      lead={isGone ? !draft && t.gone : file && bytes(file.bytes)}
      actions={
        !isGone && <SegmentedControl size="xs" data={optionsOf(views)} value={view} onChange={setView} />
      }
    >
      {isGone && draft ? (
        <Contents at={at} file={DELETED} isPreview={false} draft={draft} setDraft={setDraft} />
      ) : view === "history" || isGone ? (
        <History at={at} version={file?.version} />
      ) : (
        <Loaded query={read}>
          {(data) => (
            <Contents at={at} file={data} isPreview={view === "preview"} draft={draft} setDraft={setDraft} />
          )}
        </Loaded>
      )}
    </Panel>
  );
}
