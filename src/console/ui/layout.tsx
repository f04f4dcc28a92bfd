import { Box, Code, Group, Paper, Stack, Tabs, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { Children, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { dateTime, fromNow } from "../format.ts";

interface Titled {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: Titled): ReactNode {
  useDocumentTitle(`${title} · Nahida`);
  return (
    <Stack maw={1120} mx="auto" gap="md">
      <Group justify="space-between" align="flex-end" gap="sm">
        <Box flex="1 1 260px">
          <Title order={1} size="h3">
            {title}
          </Title>
          <Text c="dimmed" size="sm" mt={2} component="div">
            {lead}
          </Text>
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Panel({ title, lead, actions, children }: Partial<Titled>): ReactNode {
  return (
    <Paper component="section" className="panel" aria-label={title} style={{ overflow: "clip" }}>
      {(title || actions) && (
        <Group component="header" justify="space-between" gap="xs" px="md" py="sm">
          {title && (
            <Box flex={lead ? "1 1 200px" : "1 1 auto"}>
              <Title order={2} size="h6">
                {title}
              </Title>
              <Text c="dimmed" size="xs" component="div">
                {lead}
              </Text>
            </Box>
          )}
          {actions}
        </Group>
      )}
      <div>{children}</div>
    </Paper>
  );
}

/** Its children on one line, with dots between them. */
export function Facts({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed" className="facts" component="div">
      {Children.map(children, (fact) => (fact ? <span>{fact}</span> : null))}
    </Text>
  );
}

interface RowProps {
  title: ReactNode;
  badges?: ReactNode;
  /** Short details. Those that are empty are left out. */
  facts?: ReactNode[];
  actions?: ReactNode;
  href?: string;
  children?: ReactNode;
}

/** One item of a list. Unlike a table's row, it folds to the width of a phone. */
export function Row({ title, badges, facts = [], actions, href, children }: RowProps): ReactNode {
  const content = (
    <>
      <Stack gap={3} className="row-main">
        <Group gap="4px 8px">
          <Text size="sm" fw={550} component="div">
            {title}
          </Text>
          {badges}
        </Group>
        <Facts>{facts}</Facts>
        {children}
      </Stack>
      {actions && <Group gap="xs">{actions}</Group>}
    </>
  );
  return href ? (
    <Link href={href} className="row">
      {content}
    </Link>
  ) : (
    <article className="row">{content}</article>
  );
}

export function When({ at }: { at: number }): ReactNode {
  return <time title={dateTime(at)}>{fromNow(at)}</time>;
}

/** Long text, behind a line that opens it. */
export function Fold({ summary, children }: { summary: ReactNode; children: string }): ReactNode {
  return (
    <details className="fold">
      <summary>{summary}</summary>
      <Code block mt={6}>
        {children}
      </Code>
    </details>
  );
}

interface Tab {
  id: string;
  label: string;
  badge?: ReactNode;
  content: ReactNode;
}

/** Tabs whose choice is the last part of the address, after `base`. */
export function PageTabs({
  base,
  current,
  tabs,
}: {
  base: string;
  current: string | undefined;
  tabs: [Tab, ...Tab[]];
}): ReactNode {
  const [, navigate] = useLocation();
  const shown = tabs.find(({ id }) => id === current) ?? tabs[0];
  return (
    <Tabs value={shown.id} onChange={(id) => navigate(`${base}/${id}`, { replace: true })}>
      <Tabs.List mb="md">
        {tabs.map(({ id, label, badge }) => (
          <Tabs.Tab key={id} value={id} rightSection={badge}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={shown.id} key={shown.id}>
        <Stack>{shown.content}</Stack>
      </Tabs.Panel>
    </Tabs>
  );
}
