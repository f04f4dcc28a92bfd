import {
  ActionIcon,
  AppShell,
  Badge,
  Box,
  Burger,
  Button,
  Group,
  Image,
  Indicator,
  NavLink,
  Text,
} from "@mantine/core";
import { useDisclosure, useMediaQuery } from "@mantine/hooks";
import { IconLogout } from "@tabler/icons-react";
import { type ReactNode, Suspense, useRef } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { logOut } from "../api/routes/login.ts";
import { listRequests } from "../api/routes/people.ts";
import { api, useAction, useList } from "./api.ts";
import { texts } from "./language.ts";
import { SECTIONS } from "./navigation.ts";
import { Boundary } from "./ui/boundary.tsx";
import { Preferences } from "./ui/preferences.tsx";
import { Loading } from "./ui/states.tsx";
import { pageNames } from "./words.ts";

const REQUESTS_MS = 60_000;

const t = texts({
  menu: ["Menu", "菜单"],
  skip: ["Skip to the page", "跳到正文"],
  logOut: ["Log out", "退出登录"],
});

function Brand(): ReactNode {
  return (
    <Group gap="xs">
      <Image src="/console/logo.svg" alt="" w={28} h={28} />
      <Text fw={700} size="lg">
        Nahida
      </Text>
    </Group>
  );
}

export function Shell(): ReactNode {
  const [address] = useLocation();
  const [isOpen, menu] = useDisclosure();
  const isWide = useMediaQuery("(min-width: 48em)", true, { getInitialValueInEffect: false });
  const main = useRef<HTMLElement>(null);
  const waiting = useList(listRequests, {}, { everyMs: REQUESTS_MS }).data?.length;
  const leave = useAction(() => api.call(logOut).then(() => location.reload()));

  const [, first, ...parts] = address.split("/");
  const current = SECTIONS.flatMap(({ pages }) => pages).find(({ id }) => id === (first || "dashboard"));
  if (!current) return <Redirect to="/" replace />;
  const toPage = (): void => {
    menu.close();
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  };

  return (
    <AppShell
      header={{ height: { base: 52, sm: 0 } }}
      navbar={{ width: 228, breakpoint: "sm", collapsed: { mobile: !isOpen } }}
      padding={{ base: "sm", sm: "xl" }}
    >
      <Button className="skip" pos="fixed" top={8} left={8} style={{ zIndex: 400 }} onClick={toPage}>
        {t.skip}
      </Button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="sm" justify="space-between">
          <Brand />
          <Indicator color="orange" size={8} offset={2} disabled={!waiting || isOpen}>
            <Burger
              size="sm"
              opened={isOpen}
              onClick={menu.toggle}
              aria-label={t.menu}
              aria-expanded={isOpen}
            />
          </Indicator>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" inert={!isWide && !isOpen}>
        <Box visibleFrom="sm" px="xs" pt={6} pb="md">
          <Brand />
        </Box>
        <AppShell.Section grow style={{ overflowY: "auto" }}>
          {SECTIONS.map(({ title, pages }) => (
            <Box key={title} mb="sm" p={2}>
              {title && (
                <Text size="xs" c="dimmed" fw={600} px="sm" pb={4}>
                  {title}
                </Text>
              )}
              {pages.map(({ id, icon: Picture }) => (
                <NavLink
                  key={id}
                  component={Link}
                  href={`/${id}`}
                  py={6}
                  label={pageNames[id]}
                  aria-current={id === current.id ? "page" : undefined}
                  leftSection={<Picture size={18} stroke={1.7} />}
                  rightSection={
                    id === "people" && waiting ? <Badge color="orange">{waiting}</Badge> : undefined
                  }
                  onClick={toPage}
                />
              ))}
            </Box>
          ))}
        </AppShell.Section>
        <Group justify="space-between" gap={0}>
          <Preferences />
          <ActionIcon
            variant="subtle"
            color="gray"
            size="lg"
            aria-label={t.logOut}
            title={t.logOut}
            onClick={() => leave.mutate()}
          >
            <IconLogout size={18} />
          </ActionIcon>
        </Group>
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Boundary key={current.id}>
          <Suspense fallback={<Loading />}>
            <current.View parts={parts} />
          </Suspense>
        </Boundary>
      </AppShell.Main>
    </AppShell>
  );
}
