import { Badge, Button, FileButton, Group, NavLink, Select, TextInput } from "@mantine/core";
import { IconFile, IconFileText } from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";
import { listFiles, uploadFile, writeFile } from "../../api/routes/files.ts";
import { listWorkspaces } from "../../api/routes/workspaces.ts";
import { api, useAction, useList } from "../api.ts";
import { texts } from "../language.ts";
import { DialogButton, SMALL } from "../ui/actions.tsx";
import { Page, PageTabs, Panel } from "../ui/layout.tsx";
import { SpacePicker } from "../ui/pickers.tsx";
import { Listed, Loaded } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { Editor } from "./editor.tsx";
import { Workspaces } from "./workspaces.tsx";

const FIRST_FILE = "AGENTS.md";

const t = texts({
  lead: ["The bot's instructions, skills and files.", "机器人的指令、技能和文件。"],
  files: ["Files", "文件"],
  workspaces: ["Workspaces", "全部工作区"],
  create: ["New file", "新建文件"],
  path: ["Path", "路径"],
  pathWhy: ["Every chat can read what is under shared/.", "shared/ 下的文件对所有会话可见。"],
  upload: ["Upload", "上传"],
  shared: ["shared", "共享"],
});

function Files({ workspace, space }: { workspace: string; space: string }): ReactNode {
  const [path, setPath] = useState(FIRST_FILE);
  const at = { workspace, space };
  const folder = space === "shared" ? "shared/" : "";
  const resetPicker = useRef<() => void>(null);
  const upload = useAction(async (file: File) =>
    setPath((await api.call(uploadFile, { ...at, path: folder + file.name }, { body: file })).path),
  );
  const actions = (
    <Group gap="xs" grow flex={1}>
      <DialogButton
        label={t.create}
        confirm={words.add}
        look={SMALL}
        run={async (field) =>
          setPath((await api.call(writeFile, { ...at, path: field("path"), content: "" })).path)
        }
      >
        <TextInput
          name="path"
          label={t.path}
          description={t.pathWhy}
          defaultValue={folder}
          required
          data-autofocus
        />
      </DialogButton>
      <FileButton
        resetRef={resetPicker}
        onChange={(file) => file && upload.mutate(file, { onSettled: () => resetPicker.current?.() })}
      >
        {(props) => (
          <Button {...SMALL} {...props} loading={upload.isPending}>
            {t.upload}
          </Button>
        )}
      </FileButton>
    </Group>
  );
  return (
    <div className="split">
      <Panel actions={actions}>
        <nav className="side-list" aria-label={t.files}>
          <Listed list={useList(listFiles, at)} empty={null}>
            {(file) => (
              <NavLink
                key={file.path}
                component="button"
                py={5}
                label={file.path}
                active={file.path === path}
                aria-current={file.path === path}
                leftSection={file.isText ? <IconFileText size={16} /> : <IconFile size={16} />}
                rightSection={
                  file.isShared && space !== "shared" ? (
                    <Badge size="xs" color="gray">
                      {t.shared}
                    </Badge>
                  ) : undefined
                }
                onClick={() => setPath(file.path)}
              />
            )}
          </Listed>
        </nav>
      </Panel>
      <Editor key={path} at={{ ...at, path }} />
    </div>
  );
}

export default function Workspace({ parts: [tab] }: { parts: string[] }): ReactNode {
  const [chosen, choose] = useState<string | null>(null);
  const [space, setSpace] = useState("shared");
  const list = useList(listWorkspaces, { limit: 200 });
  const files = (
    <Loaded query={list}>
      {(all) => {
        const names = all.filter(({ erasedAt }) => !erasedAt).map(({ name }) => name);
        const workspace =
          names.find((name) => name === chosen) ?? all.find(({ isDefault }) => isDefault)?.name;
        return (
          <>
            <Group gap="xs">
              <Select
                flex="1 1 120px"
                maw={{ xs: 260 }}
                aria-label={pageNames.workspace}
                data={names}
                value={workspace}
                onChange={choose}
              />
              <SpacePicker value={space} onChange={setSpace} />
            </Group>
            {workspace && <Files key={`${workspace} ${space}`} workspace={workspace} space={space} />}
          </>
        );
      }}
    </Loaded>
  );
  return (
    <Page title={pageNames.workspace} lead={t.lead}>
      <PageTabs
        base="/workspace"
        current={tab}
        tabs={[
          { id: "files", label: t.files, content: files },
          { id: "all", label: t.workspaces, content: <Workspaces list={list} /> },
        ]}
      />
    </Page>
  );
}
