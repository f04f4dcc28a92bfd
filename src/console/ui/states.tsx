import { Alert, Box, Button, Center, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { type Icon, IconAlertTriangle, IconSearch } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ApiFailure } from "../../api/client.ts";
import { explain } from "../../sdk/errors.ts";
import type { List } from "../api.ts";
import { language, texts } from "../language.ts";
import { words } from "../words.ts";

const t = texts({
  loading: ["Loading", "加载中"],
  retry: ["Try again", "重试"],
  more: ["Show more", "显示更多"],
  unreachable: ["The bot did not answer. Check that it is running.", "机器人没有响应，请检查它是否在运行。"],
});

/** The bot's own account of a failure is in English, so the Chinese console says first what kind it is. */
const KINDS_IN_CHINESE: Partial<Record<string, string>> = {
  invalid: "填写的内容有误。",
  unauthorized: "登录已失效，请重新登录。",
  forbidden: "请从机器人自己的地址打开控制台。",
  not_found: "找不到这一项，它可能已被删除或已过期。",
  conflict: "它已存在或刚被修改，因此未作更改。",
  too_large: "内容过大。",
  rate_limited: "尝试次数过多，请稍后再试。",
  channel: "聊天平台拒绝了请求，或没有响应。",
  settings: "当前设置无法使用，请到“设置 → 历史”回滚。",
  restoring: "正在恢复备份，完成前机器人不提供服务。",
  internal: "机器人内部出错。",
  unreachable: "这个地址的响应不是来自 Nahida。",
};

export function reasonOf(error: Error): string {
  if (!(error instanceof ApiFailure)) return explain(error);
  if (error.code === "unreachable" && error.status === 0) return t.unreachable;
  const kind = language === "zh" && KINDS_IN_CHINESE[error.code];
  return kind ? `${kind}\n${explain(error)}` : explain(error);
}

export function Failure({
  error,
  retry,
}: {
  error: Error | string | null | undefined;
  retry?: () => void;
}): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertTriangle size={18} />}>
      <Text size="sm" className="plain">
        {typeof error === "string" ? error : reasonOf(error)}
      </Text>
      {retry && (
        <Button mt="xs" size="xs" variant="default" onClick={() => retry()}>
          {t.retry}
        </Button>
      )}
    </Alert>
  );
}

export function Loading(): ReactNode {
  return (
    <Stack p="md" gap="sm" role="status" aria-busy aria-label={t.loading}>
      {["45%", "80%", "60%"].map((width) => (
        <Skeleton key={width} height={14} width={width} />
      ))}
    </Stack>
  );
}

export function Empty({
  icon: Picture,
  title,
  children,
}: {
  icon: Icon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Stack align="center" gap={6} px="md" py={40} ta="center">
      <ThemeIcon size={44} radius="xl" variant="light" mb={4}>
        <Picture size={22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text size="sm" c="dimmed" maw={420} component="div">
        {children}
      </Text>
    </Stack>
  );
}

export const NO_MATCH = <Empty icon={IconSearch} title={words.noMatch} />;

interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** Shows what a query has read. If a later read fails, the earlier one stays, and so does any form made from it. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  return (
    <>
      {query.error && (
        <Box p="sm">
          <Failure error={query.error} retry={query.refetch} />
        </Box>
      )}
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}

export function More({ list, label = t.more }: { list: List<unknown>; label?: string }): ReactNode {
  if (!list.hasNextPage) return null;
  return (
    <Center p="xs">
      <Button
        variant="subtle"
        size="xs"
        loading={list.isFetchingNextPage}
        onClick={() => list.fetchNextPage()}
      >
        {label}
      </Button>
    </Center>
  );
}

export function Listed<One>({
  list,
  empty,
  children,
}: {
  list: List<One>;
  empty: ReactNode;
  children(item: One): ReactNode;
}): ReactNode {
  return (
    <Loaded query={list}>
      {(items) => (
        <div>
          {items.length > 0 || list.hasNextPage ? items.map((item) => children(item)) : empty}
          <More list={list} />
        </div>
      )}
    </Loaded>
  );
}
