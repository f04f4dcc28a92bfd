import { Button, Center, Image, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiFailure, createClient } from "../../api/client.ts";
import { logIn } from "../../api/routes/login.ts";
import { LOGIN_KEY, queries } from "../api.ts";
import { texts } from "../language.ts";
import { fieldsOf } from "../ui/actions.tsx";
import { Preferences } from "../ui/preferences.tsx";
import { Failure } from "../ui/states.tsx";

const t = texts({
  title: ["Log in to Nahida", "登录 Nahida"],
  token: ["Admin token", "管理令牌"],
  where: [
    "It is NAHIDA_ADMIN_TOKEN. Unless you chose your own, it is in the bot's folder: in .data/secrets.env after npm start, and in .data/deployed.env after nahida deploy.",
    "即 NAHIDA_ADMIN_TOKEN。如果你没有自行指定，它就在机器人的文件夹里：npm start 会写入 .data/secrets.env，nahida deploy 会写入 .data/deployed.env。",
  ],
  logIn: ["Log in", "登录"],
  wrong: ["That is not this bot's admin token.", "这不是此机器人的管理令牌。"],
});

/** `trouble` is why the bot could not say whether this browser is logged in. */
export function Login({ trouble }: { trouble: Error | null }): ReactNode {
  const login = useMutation({
    mutationFn: (token: string) => createClient({ token }).call(logIn),
    onSuccess: () => queries.setQueryData(LOGIN_KEY, true),
    gcTime: 0,
  });
  const isWrong = login.error instanceof ApiFailure && login.error.code === "unauthorized";
  return (
    <Center component="main" mih="100dvh" p="md">
      <Stack w={380} maw="100%" align="center">
        <Image src="/console/logo.svg" alt="" w={56} h={56} />
        <Title order={1} size="h3">
          {t.title}
        </Title>
        <Paper className="panel" p="lg" w="100%">
          <form
            onSubmit={(event) => {
              event.preventDefault();
              login.mutate(fieldsOf(event.currentTarget)("token"));
            }}
          >
            <Stack>
              <PasswordInput
                name="token"
                label={t.token}
                required
                withAsterisk={false}
                autoFocus
                autoComplete="current-password"
                error={isWrong && t.wrong}
              />
              {!isWrong && <Failure error={login.error ?? trouble} />}
              <Button type="submit" loading={login.isPending}>
                {t.logIn}
              </Button>
              <Text size="xs" c="dimmed">
                {t.where}
              </Text>
            </Stack>
          </form>
        </Paper>
        <Preferences />
      </Stack>
    </Center>
  );
}
