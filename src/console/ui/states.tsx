import { Alert, Box, Button, Center, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { type Icon, IconAlertTriangle, IconSearch } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ApiFailure } from "../../api/client.ts";
import { explain } from "../../sdk/errors.ts";
import type { List } from "../api.ts";
import { texts } from "../language.ts";
import { words } from "../words.ts";

const t = texts({
  loading: ["Loading", "加载中"],
  retry: ["Try again", "重试"],
  more: ["Show more", "显示更多"],
  unreachable: ["The bot did not answer. Check that it is running.", "机器人没有响应，请检查它是否在运行。"],
});

export function reasonOf(error: Error): string {
  const isSilent = error instanceof ApiFailure && error.code === "unreachable" && error.status === 0;
  return isSilent ? t.unreachable : explain(error);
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
